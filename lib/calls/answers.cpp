#include "calls/answers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "engine/context.hpp"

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
NodeSet late_in(const Context& context, const Round& round) {
  return round.pending() & (context.now >= round.start + context.config.node_timeout ? round.sent : context.behind());
}

std::string describe_silence(const Context& context, const Round& round, Node node) {
  if (late_in(context, round).has(node)) {
    return "no answer in time";
  }
  if (!ran_out_of_time(context, round)) {
    return "not waited for";
  }
  return fmt::format("the call had only {} ms left for its answer",
                     std::chrono::floor<Millis>(context.now - round.start).count());
}

std::string describe_vote(const Context& context, const Round& round, Node node) {
  if (round.pending().has(node)) {
    return describe_silence(context, round, node);
  }
  if (round.said(Verdict::yes).has(node)) {
    return "yes";
  }
  if (round.said(Verdict::restored).has(node)) {
    return "the key had gone";
  }
  if (round.said(Verdict::data).has(node)) {
    return "busy: the key never expires";
  }
  if (round.said(Verdict::foreign).has(node)) {
    return "busy: the key exists";
  }
  if (round.said(Verdict::no).has(node)) {
    return round.command.op == Op::release ? "the key had gone" : "busy: held by another";
  }
  if (round.said(Verdict::queued).has(node)) {
    return "busy: an earlier caller is waiting";
  }
  if (round.said(Verdict::low_fence).has(node)) {
    return "busy: it has accepted a higher fence";
  }
  if (round.said(Verdict::recorded).has(node)) {
    return "busy: the key is gone, but another's record is there";
  }
  const auto detail = std::ranges::find(round.details, node, &std::pair<Node, Reply>::first);
  return detail == round.details.end() ? "it keeps losing its scripts" : detail->second.text;
}

}  // namespace

std::vector<NodeAnswer> node_answers(const Context& context, const Round* round) {
  std::vector<NodeAnswer> nodes;
  nodes.reserve(context.config.nodes.size());
  for (Node node = 0; node < context.config.nodes.size(); ++node) {
    const bool asked = round != nullptr && round->voters.has(node);
    nodes.push_back(
        {context.config.nodes[node], asked ? describe_vote(context, *round, node) : describe(context.status(node))});
  }
  return nodes;
}

std::string list_answers(const std::vector<NodeAnswer>& nodes, NodeSet chosen) {
  std::string text;
  while (!chosen.empty()) {
    const std::string& answer = nodes[*chosen.begin()].answer;
    std::vector<std::string_view> alike;
    for (const Node node : chosen) {
      if (nodes[node].answer == answer) {
        alike.emplace_back(nodes[node].node);
        chosen.remove(node);
      }
    }
    text += fmt::format("{}{}: {}", text.empty() ? "" : "; ", fmt::join(alike, ", "), answer);
  }
  return text;
}

bool ran_out_of_time(const Context& context, const Round& round) {
  return !context.is_quorum(round.voted()) &&
         context.is_quorum(round.voted() | (round.pending() - late_in(context, round)));
}

NodeSet not_waited_for(const Context& context, const Round& round) {
  return ran_out_of_time(context, round) ? NodeSet{} : round.pending() - late_in(context, round);
}

std::string in_seconds(Millis span) {
  const auto tenths = (span.count() + 99) / 100;
  return fmt::format("{}.{} s", tenths / 10, tenths % 10);
}

}  // namespace redlock::core
