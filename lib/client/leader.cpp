// Who leads: a look at the lock's key on every node.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "client/access.hpp"
#include "client/core.hpp"
#include "client/survey.hpp"
#include "client/validate.hpp"
#include "protocol/explain.hpp"
#include "redlock/election.hpp"

namespace redlock {
namespace {

using client::Survey;
using client::SurveyAnswer;
using client::SurveyCall;
using redis::Value;

struct Tally {
  std::size_t answers = 0;
  std::size_t most_votes = 0;
  std::string favourite{};
};

Tally count(const Survey& survey) {
  Tally tally;
  std::map<std::string_view, std::size_t> votes;
  for (const SurveyAnswer& answer : survey) {
    if (answer.status.state != NodeState::voting || answer.replies.empty()) {
      continue;
    }
    const Value& value = answer.replies.front();
    tally.answers += value.type != Value::Type::error || value.text.starts_with("WRONGTYPE") ? 1U : 0U;
    // Readers mark the key with a value in the side namespace, and none of them leads.
    const bool is_token = value.type == Value::Type::text && !value.text.starts_with(protocol::side_namespace);
    if (is_token && ++votes[value.text] > tally.most_votes) {
      tally.most_votes = votes[value.text];
      tally.favourite = value.text;
    }
  }
  return tally;
}

// A token of this library reads "<32 hex digits>:<host>:<pid>:<time>".
Leader owner_of(const std::string& token) {
  constexpr std::size_t host_at = 33;
  Leader leader{.token = token};
  if (token.find(':') == host_at - 1 && std::ranges::count(token, ':') == 3) {
    const std::size_t host_end = token.find(':', host_at);
    leader.host = token.substr(host_at, host_end - host_at);
    std::from_chars(&token[host_end + 1], &token[token.size()], leader.pid);
  }
  return leader;
}

Error too_few_answers(const Survey& survey, std::size_t quorum) {
  std::vector<NodeAnswer> nodes;
  std::size_t sound = 0;
  for (const SurveyAnswer& answer : survey) {
    const bool refused = !answer.replies.empty() && answer.replies.front().type == Value::Type::error;
    std::string said = answer.replies.empty() ? "no answer in time" : "answered";
    if (answer.status.state != NodeState::voting) {
      said = answer.status.reason;
    } else if (refused) {
      said = protocol::quoted(answer.replies.front().text);
    }
    nodes.push_back({answer.status.node, std::move(said)});
    sound += answer.status.state == NodeState::misconfigured ? 0U : 1U;
  }
  return {sound < quorum ? Errc::misconfigured : Errc::unavailable,
          fmt::format("fewer than {} of {} nodes could say who leads. See what each said, and try again.", quorum,
                      survey.size()),
          std::move(nodes)};
}

std::unique_ptr<SurveyCall> ask_who_leads(const protocol::Config& config, const std::string& name) {
  const redis::Commands get{{"GET", config.key_prefix + name}};
  auto call = std::make_unique<SurveyCall>(
      std::vector(config.nodes.size(), get), [quorum = config.quorum()](const Survey& survey) {
        const Tally tally = count(survey);
        const std::size_t silent = survey.size() - tally.answers;
        return tally.most_votes >= quorum || (tally.answers >= quorum && tally.most_votes + silent < quorum);
      });
  if (auto checked = client::check_name(name); !checked) {
    call->error = std::move(checked.error());
  }
  return call;
}

Result<std::optional<Leader>> conclude(const Result<Survey>& survey, std::size_t quorum) {
  if (!survey) {
    return tl::unexpected(survey.error());
  }
  const Tally tally = count(*survey);
  if (tally.answers < quorum) {
    return tl::unexpected(too_few_answers(*survey, quorum));
  }
  return tally.most_votes >= quorum ? std::optional(owner_of(tally.favourite)) : std::nullopt;
}

}  // namespace

Result<std::optional<Leader>> Election::leader() const {
  client::Core& core = client::Access::core_of(client_);
  return conclude(core.wait_for(ask_who_leads(core.config(), name_)), core.config().quorum());
}

void Election::async_leader(Callback<Result<std::optional<Leader>>> callback) const {
  client::Core& core = client::Access::core_of(client_);
  core.submit(ask_who_leads(core.config(), name_),
              [quorum = core.config().quorum(), callback = std::move(callback)](const Result<Survey>& survey) mutable {
                if (callback) {
                  callback(conclude(survey, quorum));
                }
              });
}

}  // namespace redlock
