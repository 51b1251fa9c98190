#include "calls/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "calls/answers.hpp"
#include "engine/context.hpp"

namespace redlock::core {
namespace {

// How long until enough guards have ended for a quorum, if that is all that it takes.
std::optional<Millis> guard_left(const Context& context) {
  const Instant end = context.guard.end_for_quorum(context.reachable());
  return end == never || end <= context.now ? std::nullopt
                                            : std::optional(std::chrono::ceil<Millis>(end - context.now));
}

constexpr std::string_view advice_on_connecting =
    "A new client needs a few round trips to connect: call wait_ready first, or give an acquire a wait.";

std::string advice_on_no_quorum(const Context& context, const Round* round, std::optional<Millis> guard) {
  if (guard) {
    return fmt::format(
        "The restart guard keeps a node from voting until clients have watched it for max_ttl. Keep a client open for "
        "{} (wait_ready, wait and redlock doctor --wait-ready do), or lower max_ttl.",
        in_seconds(*guard));
  }
  if (round != nullptr ? ran_out_of_time(context, *round)
                       : context.is_quorum(context.voters() | context.roster.untried())) {
    const bool is_acquire = round == nullptr || round->command.op == Op::set || round->command.op == Op::claim;
    return std::string(is_acquire ? advice_on_connecting : "Try again.");
  }
  return "Check those nodes and the network, then try again.";
}

}  // namespace

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 200;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

Error no_quorum(const Context& context, const Round* round) {
  const std::size_t total = context.config.nodes.size();
  const std::size_t quorum = context.config.quorum();
  const NodeSet good = round ? round->voted() | not_waited_for(context, *round) : context.voters();
  const NodeSet broken = context.roster.misconfigured() | (round ? round->said(Verdict::denied) : NodeSet{});
  std::vector<NodeAnswer> nodes = node_answers(context, round);

  if (total - broken.size() < quorum) {
    std::string message = fmt::format("{} of {} nodes are misconfigured, which leaves no quorum ({}).", broken.size(),
                                      total, list_answers(nodes, broken));
    return {Errc::misconfigured, std::move(message), std::move(nodes)};
  }
  if (good.size() >= quorum) {
    return {Errc::unavailable,
            fmt::format("the call's time ran out before the nodes could be asked. {}", advice_on_connecting),
            std::move(nodes)};
  }
  const std::optional<Millis> retry_after = guard_left(context);
  std::string message =
      fmt::format("no quorum: {} of {} nodes could vote, and it takes {} ({}). {}", good.size(), total, quorum,
                  list_answers(nodes, NodeSet::first(total) - good), advice_on_no_quorum(context, round, retry_after));
  return {Errc::unavailable, std::move(message), std::move(nodes), retry_after};
}

Error outage_lasted(const Context& context, Millis outage_wait) {
  std::vector<NodeAnswer> nodes = node_answers(context, nullptr);
  const NodeSet silent = context.voters() & context.outbox.silent_since(context.now - outage_wait);
  for (const Node node : silent) {
    nodes[node].answer = "no answer in time";
  }
  const NodeSet good = context.voters() - silent;
  const std::optional<Millis> retry_after = guard_left(context);
  std::string message =
      fmt::format("no quorum within the outage_wait of {} ms: {} of {} nodes could vote, and it takes {} ({}). {}",
                  outage_wait.count(), good.size(), nodes.size(), context.config.quorum(),
                  list_answers(nodes, context.all_nodes() - good),
                  retry_after ? advice_on_no_quorum(context, nullptr, retry_after)
                              : "Check those nodes and the network, or raise outage_wait.");
  return {Errc::unavailable, std::move(message), std::move(nodes), retry_after};
}

Error renewal_outvoted(const Context& context, const Round& round) {
  std::vector<NodeAnswer> nodes = node_answers(context, &round);
  const NodeSet holding = round.said(Verdict::yes) | round.said(Verdict::restored);
  std::string message =
      fmt::format("only {} of {} nodes extended the lease, and it takes {} ({}). Try again.", holding.size(),
                  nodes.size(), context.config.quorum(),
                  list_answers(nodes, NodeSet::first(nodes.size()) - holding - not_waited_for(context, round)));
  return {Errc::unavailable, std::move(message), std::move(nodes)};
}

Error misconfigured(const Context& context) {
  std::vector<NodeAnswer> nodes = node_answers(context, nullptr);
  const NodeSet broken = context.roster.misconfigured();
  std::string message =
      fmt::format("{} of {} nodes are misconfigured ({}).", broken.size(), nodes.size(), list_answers(nodes, broken));
  return {Errc::misconfigured, std::move(message), std::move(nodes)};
}

Error quorums_miss(const Context& context) {
  return {Errc::misconfigured, context.notes.missed_quorum() + ".", node_answers(context, nullptr)};
}

Error no_cluster_time(const Context& context) {
  return {Errc::unavailable,
          "a fence needs the time of a quorum of nodes, and their health checks took over a quarter of max_ttl. Try "
          "again, or raise max_ttl.",
          node_answers(context, nullptr)};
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

Error handle_lapsed(std::string_view name) {
  return {Errc::lost, "the handle of " + quoted(name) +
                          " has expired or has been used, or it was made with other nodes, key_prefix or expiry. "
                          "Another may have had the lock. Acquire it again."};
}

Error client_closed() { return {Errc::closed, "the client is closed. Open a new one."}; }

}  // namespace redlock::core
