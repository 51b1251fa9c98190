#include "calls/answers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>
#include <variant>

#include "base/text.hpp"

namespace redlock::core {
namespace {

std::string describe(const NodeStatus& status) {
  switch (status.state) {
    case NodeState::voting:
      return "ready to vote";
    case NodeState::guarded:
      return fmt::format("guarded for another {}, because {}", in_seconds(status.guard_left), status.reason);
    default:
      return status.reason;
  }
}

// The voters that have not answered, though they have had all of `node_timeout`.
NodeSet late_in(const NodeGroup& nodes, const Round& round) {
  return round.votes.pending() &
         (nodes.now() >= round.start + nodes.config().node_timeout ? round.sent : nodes.behind());
}

std::string describe_silence(const NodeGroup& nodes, const Round& round, Node node) {
  if (late_in(nodes, round).has(node)) {
    return "no answer in time";
  }
  if (!ran_out_of_time(nodes, round)) {
    return "not waited for";
  }
  return fmt::format("the call had only {} ms left for its answer",
                     std::chrono::floor<Millis>(nodes.now() - round.start).count());
}

std::string describe_vote(const NodeGroup& nodes, const Round& round, Node node) {
  if (round.votes.pending().has(node)) {
    return describe_silence(nodes, round, node);
  }
  const bool is_release = std::holds_alternative<command::Release>(round.command);
  for (const auto& [verdict, words] : {std::pair{Verdict::yes, "yes"},
                                       {Verdict::restored, "the key had gone"},
                                       {Verdict::no, is_release ? "the key had gone" : "busy: held by another"},
                                       {Verdict::queued, "busy: an earlier caller is waiting"},
                                       {Verdict::low_fence, "busy: it has accepted a higher fence"},
                                       {Verdict::recorded, "busy: the key is gone, but another's record is there"},
                                       {Verdict::foreign, "busy: the key exists"},
                                       {Verdict::open, "nothing is in the way"},
                                       {Verdict::data, "busy: the key never expires"}}) {
    if (round.votes.said(verdict).has(node)) {
      return words;
    }
  }
  const auto failure = std::ranges::find(round.failures, node, &std::pair<Node, Failure>::first);
  REDLOCK_ASSERT(failure != round.failures.end());
  return failure->second.describe();
}

}  // namespace

std::vector<NodeAnswer> node_answers(const NodeGroup& nodes, const Round* round) {
  std::vector<NodeAnswer> answers;
  answers.reserve(nodes.all().size());
  // A health check may have found a defect during the round, and the node's vote or silence would not name it.
  const NodeSet voters = round != nullptr ? round->votes.voters() - nodes.roster().misconfigured() : NodeSet{};
  for (const Node node : nodes.all()) {
    const bool asked = round != nullptr && voters.has(node);
    answers.push_back(
        {nodes.config().nodes[node], asked ? describe_vote(nodes, *round, node) : describe(nodes.status(node))});
  }
  return answers;
}

std::string list_answers(const std::vector<NodeAnswer>& answers, NodeSet chosen) {
  std::string text;
  while (!chosen.empty()) {
    const std::string& answer = answers[*chosen.begin()].answer;
    std::vector<std::string_view> alike;
    for (const Node node : chosen) {
      if (answers[node].answer == answer) {
        alike.emplace_back(answers[node].node);
        chosen.remove(node);
      }
    }
    text += fmt::format("{}{}: {}", text.empty() ? "" : "; ", fmt::join(alike, ", "), answer);
  }
  return text;
}

bool ran_out_of_time(const NodeGroup& nodes, const Round& round) {
  const Votes& votes = round.votes;
  return votes.quorum().outcome(votes.voted(), votes.pending() - late_in(nodes, round)) == Outcome::pending;
}

NodeSet not_waited_for(const NodeGroup& nodes, const Round& round) {
  return ran_out_of_time(nodes, round) ? NodeSet{} : round.votes.pending() - late_in(nodes, round);
}

}  // namespace redlock::core
