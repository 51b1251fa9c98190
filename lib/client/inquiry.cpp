#include "client/inquiry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "redis/commands.hpp"

namespace redlock::client {
namespace {

bool is_error(const SurveyAnswer& answer) {
  return !answer.replies.empty() && answer.replies.front().type == redis::Value::Type::error;
}

bool is_denied(const SurveyAnswer& answer) { return is_error(answer) && redis::is_denial(answer.replies.front().text); }

}  // namespace

std::unique_ptr<SurveyCall> survey_of(Questions questions) {
  protocol::NodeSet asked;
  for (protocol::Node node = 0; node < questions.size(); ++node) {
    if (!questions[node].empty()) {
      asked.add(node);
    }
  }
  return std::make_unique<SurveyCall>(std::move(questions), [asked](const Survey& survey) {
    protocol::NodeSet silent = asked;
    for (const protocol::Node node : asked) {
      if (!survey[node].replies.empty() || survey[node].status.state == NodeState::down) {
        silent.remove(node);
      }
    }
    return silent.empty();
  });
}

std::string problem_with(const SurveyAnswer& answer) {
  if (answer.status.state == NodeState::misconfigured) {
    return answer.status.reason;
  }
  if (answer.replies.empty()) {
    return answer.status.state == NodeState::down ? answer.status.reason
                                                  : "it did not answer within node_timeout: it is frozen, cut off or "
                                                    "slow, or speaks no TLS where its address says rediss://";
  }
  if (is_error(answer)) {
    return fmt::format("it refused ({}){}", redis::printable(answer.replies.front().text),
                       is_denied(answer) ? ": check the user's ACL" : "");
  }
  return "";
}

Error too_few_answers(const Survey& survey, const std::vector<std::string>& problems, std::size_t quorum) {
  std::vector<NodeAnswer> nodes;
  std::string list;
  for (protocol::Node node = 0; node < problems.size(); ++node) {
    nodes.push_back({survey[node].status.node, problems[node].empty() ? "answered" : problems[node]});
    if (!problems[node].empty()) {
      list += fmt::format("{}{}: {}", list.empty() ? "" : "; ", survey[node].status.node, problems[node]);
    }
  }
  const auto sound = std::ranges::count_if(survey, [](const SurveyAnswer& answer) {
    return answer.status.state != NodeState::misconfigured && !is_denied(answer);
  });
  return {std::cmp_less(sound, quorum) ? Errc::misconfigured : Errc::unavailable,
          fmt::format("no quorum: {} of {} nodes answered, and it takes {} ({}). Check those nodes, then try again.",
                      std::ranges::count(problems, ""), problems.size(), quorum, list),
          std::move(nodes)};
}

}  // namespace redlock::client
