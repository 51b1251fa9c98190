#include "core/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/context.hpp"
#include "core/refusal.hpp"

namespace redlock::core {
namespace {

// Rounded up, so that waiting this long is enough.
std::string seconds(Millis span) {
  const auto tenths = (span.count() + 99) / 100;
  return fmt::format("{}.{} s", tenths / 10, tenths % 10);
}

std::string describe(const NodeStatus& status) {
  switch (status.state) {
    case NodeState::voting:
      return "ready to vote";
    case NodeState::guarded:
      return fmt::format("guarded for another {}, because {}", seconds(status.guard_left), status.reason);
    default:
      return status.reason;
  }
}

// The voters that have not answered, though they have had all of `node_timeout`.
NodeSet late_in(const Context& context, const Round& round) {
  return round.pending() & (context.now >= round.start + context.config.node_timeout ? round.sent : context.behind());
}

// Whether the call's time ended while voters that were not yet late could still have made a quorum.
bool ran_out_of_time(const Context& context, const Round& round) {
  return !context.is_quorum(round.voted()) &&
         context.is_quorum(round.voted() | (round.pending() - late_in(context, round)));
}

// The voters whose answers were not needed.
NodeSet not_waited_for(const Context& context, const Round& round) {
  return ran_out_of_time(context, round) ? NodeSet{} : round.pending() - late_in(context, round);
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

std::vector<NodeAnswer> answers(const Context& context, const Round* round) {
  std::vector<NodeAnswer> nodes;
  nodes.reserve(context.config.nodes.size());
  for (Node node = 0; node < context.config.nodes.size(); ++node) {
    const bool asked = round != nullptr && round->voters.has(node);
    nodes.push_back(
        {context.config.nodes[node], asked ? describe_vote(context, *round, node) : describe(context.status(node))});
  }
  return nodes;
}

// Nodes with the same answer share one entry.
std::string list(const std::vector<NodeAnswer>& nodes, NodeSet chosen) {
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

// How long until enough guards have ended for a quorum, if that is all that it takes.
std::optional<Millis> guard_left(const Context& context) {
  std::vector<Instant> ends;
  for (const Node node : context.reachable()) {
    ends.push_back(context.guard.end(node));
  }
  std::ranges::sort(ends);
  const std::size_t quorum = context.config.quorum();
  if (ends.size() < quorum || ends[quorum - 1] <= context.now) {
    return std::nullopt;
  }
  return std::chrono::ceil<Millis>(ends[quorum - 1] - context.now);
}

// Empty unless records are all that stood in the way.
std::string describe_records(const Context& context, const Round& round) {
  if (!is_blocked_by_records(round, context.config.quorum())) {
    return "";
  }
  for (const auto& [node, reply] : round.details) {
    if (round.said(Verdict::recorded).has(node) && !reply.records().empty() && reply.number >= 0) {
      return fmt::format(
          " Only a record blocks it, for up to {} unless it is renewed: that of the lease {}. Its key is gone, but its "
          "holder may still be working, as after a step of a node's clock. If that holder is dead, release its token.",
          seconds(time_until_vacant(round, context.config.quorum()).value_or(Millis(reply.number))),
          quoted(reply.records().front().token));
    }
  }
  return "";
}

// The names that a refusing voter has marked with this letter.
std::vector<std::string> names_marked(const Round& round, char letter) {
  std::vector<std::string> marked;
  const Names& names = round.command.bid->names;
  for (std::size_t at = 0; const std::string& name : names) {
    if (std::ranges::any_of(round.details, [&](const std::pair<Node, Reply>& detail) {
          const std::string& letters = detail.second.text;
          return round.refused().has(detail.first) && letters.size() == names.size() && letters[at] == letter;
        })) {
      marked.push_back(quoted(name));
    }
    ++at;
  }
  return marked;
}

// What is busy, with its verb. Of several names, these are the held ones, or else those that earlier callers are due.
std::string subject_of(const Round& round) {
  constexpr std::size_t most_shown = 10;
  const Names& names = round.command.bid->names;
  std::vector<std::string> busy = names_marked(round, 'h');
  if (busy.empty()) {
    busy = names_marked(round, 'q');
  }
  if (busy.empty()) {
    return quoted(names.front()) + (names.size() == 1 ? " is" : " or a name locked with it is");
  }
  const std::string more = busy.size() > most_shown ? fmt::format(" and {} more", busy.size() - most_shown) : "";
  busy.resize(std::min(busy.size(), most_shown));
  return fmt::format("{}{} {}", fmt::join(busy, ", "), more, busy.size() == 1 ? "is" : "are");
}

constexpr std::string_view advice_on_connecting =
    "A new client needs a few round trips to connect: call wait_ready first, or give an acquire a wait.";

std::string advice_on_no_quorum(const Context& context, const Round* round, std::optional<Millis> guard) {
  if (guard) {
    return fmt::format(
        "The restart guard keeps a node from voting for max_ttl after it starts or loses its data. Wait {} (wait_ready "
        "and wait do), lower max_ttl, or turn restart_guard off for development or for nodes that fsync every write.",
        seconds(*guard));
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

Error busy(const Context& context, const Round& round) {
  return {Errc::busy,
          fmt::format("{} busy: {} of {} nodes granted {}, and it takes {}.{} Try again later, or wait longer.",
                      subject_of(round), round.said(Verdict::yes).size(), context.config.nodes.size(),
                      round.command.bid->key_count() == 1 ? "it" : "all that was asked for", context.config.quorum(),
                      describe_records(context, round)),
          answers(context, &round), time_until_vacant(round, context.config.quorum())};
}

Error busy_with_data(const Error& refusal, const Round& round) {
  return {Errc::busy,
          subject_of(round) +
              " busy: its key never expires, so it is probably data, and waiting will not help. "
              "Lock another name, or set a key_prefix.",
          refusal.nodes()};
}

Error busy_when_last_tried(std::string_view name) {
  return {Errc::busy, quoted(name) +
                          " is busy: it was taken when it was last tried, and the client had no room for another try "
                          "in time. Try again later, or wait longer."};
}

Error no_quorum(const Context& context, const Round* round) {
  const std::size_t total = context.config.nodes.size();
  const std::size_t quorum = context.config.quorum();
  const NodeSet good = round ? round->voted() | not_waited_for(context, *round) : context.voters();
  const NodeSet broken = context.roster.misconfigured() | (round ? round->said(Verdict::denied) : NodeSet{});
  std::vector<NodeAnswer> nodes = answers(context, round);

  if (total - broken.size() < quorum) {
    std::string message = fmt::format("{} of {} nodes are misconfigured, which leaves no quorum ({}).", broken.size(),
                                      total, list(nodes, broken));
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
                  list(nodes, NodeSet::first(total) - good), advice_on_no_quorum(context, round, retry_after));
  return {Errc::unavailable, std::move(message), std::move(nodes), retry_after};
}

Error outage_lasted(const Context& context, Millis outage_wait) {
  std::vector<NodeAnswer> nodes = answers(context, nullptr);
  const NodeSet silent = context.voters() & context.outbox.silent_since(context.now - outage_wait);
  for (const Node node : silent) {
    nodes[node].answer = "no answer in time";
  }
  const NodeSet good = context.voters() - silent;
  const std::optional<Millis> retry_after = guard_left(context);
  std::string message = fmt::format(
      "no quorum within the outage_wait of {} ms: {} of {} nodes could vote, and it takes {} ({}). {}",
      outage_wait.count(), good.size(), nodes.size(), context.config.quorum(), list(nodes, context.all_nodes() - good),
      retry_after ? advice_on_no_quorum(context, nullptr, retry_after)
                  : "Check those nodes and the network, or raise outage_wait.");
  return {Errc::unavailable, std::move(message), std::move(nodes), retry_after};
}

Error renewal_outvoted(const Context& context, const Round& round) {
  std::vector<NodeAnswer> nodes = answers(context, &round);
  const NodeSet holding = round.said(Verdict::yes) | round.said(Verdict::restored);
  std::string message = fmt::format(
      "only {} of {} nodes extended the lease, and it takes {} ({}). Try again.", holding.size(), nodes.size(),
      context.config.quorum(), list(nodes, NodeSet::first(nodes.size()) - holding - not_waited_for(context, round)));
  return {Errc::unavailable, std::move(message), std::move(nodes)};
}

Error misconfigured(const Context& context) {
  std::vector<NodeAnswer> nodes = answers(context, nullptr);
  const NodeSet broken = context.roster.misconfigured();
  std::string message =
      fmt::format("{} of {} nodes are misconfigured ({}).", broken.size(), nodes.size(), list(nodes, broken));
  return {Errc::misconfigured, std::move(message), std::move(nodes)};
}

Error no_cluster_time(const Context& context) {
  return {Errc::unavailable,
          "a fence needs the time of a quorum of nodes, and their health checks took over a quarter of max_ttl. Try "
          "again, or raise max_ttl.",
          answers(context, nullptr)};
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
