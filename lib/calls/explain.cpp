#include "calls/explain.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>
#include <vector>

#include "base/rare_branch.hpp"
#include "base/text.hpp"
#include "calls/answers.hpp"

namespace redlock::core {
namespace {

NodeSet denying(const Round& round) {
  NodeSet nodes;
  for (const auto& [node, failure] : round.failures) {
    if (REDLOCK_RARE(failure.kind == Failure::Kind::denied)) {
      nodes.add(node);
    }
  }
  return nodes & round.votes.voters();
}

// How long until enough guards have ended for a quorum, if that is all that it takes.
std::optional<Millis> guard_left(const NodeGroup& nodes) {
  const Instant end = nodes.guard().end_for_quorum(nodes.reachable());
  return end == never || end <= nodes.now() ? std::nullopt
                                            : std::optional(std::chrono::ceil<Millis>(end - nodes.now()));
}

std::string advice_on_no_quorum(const NodeGroup& nodes, const Round* round, std::optional<Millis> guard) {
  if (guard) {
    return fmt::format(
        "The restart guard keeps a node from voting until clients have watched it for max_ttl. Keep a client open for "
        "{} (wait_ready, wait and redlock doctor --wait-ready do), or lower max_ttl.",
        in_seconds(*guard));
  }
  if (round != nullptr && ran_out_of_time(nodes, *round)) {
    return "Try again, or raise node_timeout.";
  }
  return "Check those nodes and the network, then try again.";
}

}  // namespace

Error no_quorum(const NodeGroup& nodes, const Round* round) {
  const Quorum quorum = nodes.quorum();
  const NodeSet good = round ? round->votes.voted() | not_waited_for(nodes, *round) : nodes.voters();
  const NodeSet denied = round ? denying(*round) : NodeSet{};
  const NodeSet broken = nodes.roster().misconfigured() | denied;
  std::vector<NodeAnswer> answers = node_answers(nodes, round);

  if (quorum.is_ruled_out_by(broken)) {
    std::string message = fmt::format("{} of {} nodes are misconfigured, which leaves no quorum ({}).", broken.size(),
                                      answers.size(), list_answers(answers, broken));
    return {Errc::misconfigured, std::move(message), std::move(answers)};
  }
  const NodeSet late = nodes.overloaded() - (round ? round->votes.failed() : NodeSet{});
  if (REDLOCK_RARE(!late.empty() && quorum.is_met_by(good | late))) {
    return {Errc::overloaded,
            "the nodes are up, but their clients together send more calls than they can answer in time. Make fewer "
            "calls at once, give an acquire a longer wait, or split the names over more groups of nodes.",
            std::move(answers)};
  }
  if (quorum.is_met_by(good)) {
    return {Errc::unavailable, "the call's time ran out before the nodes could be asked. Try again.",
            std::move(answers)};
  }
  const std::optional<Millis> retry_after = guard_left(nodes);
  std::string message = fmt::format("no quorum: {} of {} nodes could vote, and it takes {} ({}). {}", good.size(),
                                    answers.size(), quorum.size(), list_answers(answers, nodes.all() - good),
                                    advice_on_no_quorum(nodes, round, retry_after));
  return {Errc::unavailable, std::move(message), std::move(answers), retry_after};
}

Error outage_lasted(const NodeGroup& nodes, Millis outage_wait) {
  std::vector<NodeAnswer> answers = node_answers(nodes);
  const NodeSet silent = nodes.voters() & nodes.outbox().silent_since(nodes.now() - outage_wait);
  for (const Node node : silent) {
    answers[node].answer = "no answer in time";
  }
  const NodeSet good = nodes.voters() - silent;
  const std::optional<Millis> retry_after = guard_left(nodes);
  std::string message =
      fmt::format("no quorum within the outage_wait of {} ms: {} of {} nodes could vote, and it takes {} ({}). {}",
                  outage_wait.count(), good.size(), answers.size(), nodes.quorum().size(),
                  list_answers(answers, nodes.all() - good),
                  retry_after ? advice_on_no_quorum(nodes, nullptr, retry_after)
                              : "Check those nodes and the network, or raise outage_wait.");
  return {Errc::unavailable, std::move(message), std::move(answers), retry_after};
}

Error renewal_outvoted(const NodeGroup& nodes, const Round& round) {
  std::vector<NodeAnswer> answers = node_answers(nodes, &round);
  const NodeSet holding = round.votes.holding();
  std::string message = fmt::format("only {} of {} nodes extended the lease, and it takes {} ({}). Try again.",
                                    holding.size(), answers.size(), nodes.quorum().size(),
                                    list_answers(answers, nodes.all() - holding - not_waited_for(nodes, round)));
  return {Errc::unavailable, std::move(message), std::move(answers)};
}

Error quorums_miss(const NodeGroup& nodes) {
  return {Errc::misconfigured, std::string(nodes.notes().refusal()) + ".", node_answers(nodes)};
}

Error no_cluster_time(const NodeGroup& nodes) {
  return {Errc::unavailable,
          "a fence needs the time of a quorum of nodes, and their health checks took over a quarter of max_ttl. Try "
          "again, or raise max_ttl.",
          node_answers(nodes)};
}

Error granted_too_late() {
  return {Errc::unavailable,
          "the lock was granted, but its time ran out before the caller could have it. Raise ttl, or look for slow "
          "nodes or a blocked executor."};
}

Error no_room_in_time() {
  return {Errc::overloaded,
          "the client has more calls than the nodes can answer in time, and sends renewals and releases first. Make "
          "fewer calls at once, or give an acquire a longer wait."};
}

Error call_cancelled() { return {Errc::cancelled, "the call was cancelled by its stop token."}; }

Error lease_lost() {
  return {Errc::lost, "the lease is no longer held, and another may have had the lock. Acquire it again."};
}

Error release_unconfirmed() {
  return {Errc::unavailable,
          "the lease's keys are gone, but the connections ended before the nodes said whether this release deleted "
          "them. Nothing is left to release."};
}

Error handle_lapsed(std::string_view name) {
  return {Errc::lost, "the handle of " + core::quoted(name) +
                          " has expired or has been used, or it was made with other nodes, key_prefix or expiry. "
                          "Another may have had the lock. Acquire it again."};
}

Error client_closed() { return {Errc::closed, "the client is closed. Open a new one."}; }

}  // namespace redlock::core
