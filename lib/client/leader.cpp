// Who leads: a look at the lock's key on every node.

#include <map>
#include <utility>

#include "client/inquiry.hpp"
#include "client/sighting.hpp"
#include "client/validate.hpp"
#include "redlock/election.hpp"

namespace redlock {
namespace {

using client::Survey;
using client::SurveyAnswer;
using client::SurveyCall;
using redis::Value;

// Why the node's answer does not count, or empty if it does. A key of another type is an answer: it names no leader.
std::string problem_with_vote(const SurveyAnswer& answer) {
  if (answer.status.state != NodeState::voting) {
    return answer.status.reason;
  }
  const bool wrong_type = !answer.replies.empty() && answer.replies.front().text.starts_with("WRONGTYPE");
  return wrong_type ? "" : client::problem_with(answer);
}

struct Tally {
  std::vector<std::string> problems{};
  std::size_t answers = 0;
  std::size_t most_votes = 0;
  std::string favourite{};
};

Tally count(const Survey& survey) {
  Tally tally;
  std::map<std::string_view, std::size_t> votes;
  for (const SurveyAnswer& answer : survey) {
    if (!tally.problems.emplace_back(problem_with_vote(answer)).empty()) {
      continue;
    }
    ++tally.answers;
    const Value& value = answer.replies.front();
    // Readers mark the key with a value in the side namespace, and none of them leads.
    const bool is_token = value.type == Value::Type::text && !value.text.starts_with(protocol::side_namespace);
    if (is_token && ++votes[value.text] > tally.most_votes) {
      tally.most_votes = votes[value.text];
      tally.favourite = value.text;
    }
  }
  return tally;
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
    return tl::unexpected(client::too_few_answers(*survey, tally.problems, quorum));
  }
  if (tally.most_votes < quorum) {
    return std::nullopt;
  }
  const Holder::Owner owner = client::owner_of(tally.favourite).value_or(Holder::Owner{});
  return Leader{.token = tally.favourite, .host = owner.host, .pid = owner.pid};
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
