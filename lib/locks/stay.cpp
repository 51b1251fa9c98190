#include "locks/stay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "calls/answers.hpp"
#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {
namespace {

std::string time_until(const Context& context, Instant end) {
  return in_seconds(std::chrono::ceil<Millis>(end - context.now));
}

}  // namespace

// Uptime only decides whether the call stays or fails. The guard takes just as long either way.
NodeSet Stay::nodes_worth_it(const Context& context) {
  if (!context.config.stays() || !context.config.restart_guard || context.guard.has_seen_quorum_vote()) {
    return {};
  }
  return context.reachable() & (context.trusted() | context.roster.up_since(context.now - context.config.max_ttl));
}

bool Stay::meets_unwatched_record(const Context& context, const Round& round) {
  return context.config.stays() && std::ranges::any_of(round.details, [&](const std::pair<Node, Reply>& detail) {
           return round.said(Verdict::recorded).has(detail.first) &&
                  std::ranges::any_of(detail.second.records(), [&](const Record& record) {
                    return !record.has_key && !context.sweeper.has_swept_for(detail.first, record.span);
                  });
         });
}

std::optional<Instant> Stay::within_limit(const Context& context, Instant until) {
  limit_ = std::min(limit_, context.now + context.config.guard_period());
  return context.now < std::min(until, limit_) ? std::optional(std::min(until, limit_)) : std::nullopt;
}

std::optional<Instant> Stay::for_guard(Context& context) {
  const Instant end = context.guard.end_for_quorum(nodes_worth_it(context));
  const std::optional<Instant> until = end == never ? std::nullopt : within_limit(context, end);
  // All of a client's calls stay for the same guard, so one line is enough.
  if (until && !std::exchange(context.has_stayed_for_guard, true)) {
    context.telemetry.log(LogLevel::warning,
                          fmt::format("staying for {} to watch the nodes: no client has watched a quorum of them for "
                                      "max_ttl, so they may have forgotten locks that are still held",
                                      time_until(context, *until)));
    // A node that came back with its data may have dead holders' records too. Those are watched meanwhile.
    context.sweeper.sweep(context.all_nodes());
  }
  return until;
}

bool Stay::has_any_moved(const Round& round) {
  bool has_moved = false;
  for (const auto& [node, reply] : round.details) {
    for (const Record& record : reply.records()) {
      if (!record.has_key) {
        has_moved =
            versions_.try_emplace({node, record.token}, record.version).first->second != record.version || has_moved;
      }
    }
  }
  return has_moved;
}

std::optional<Instant> Stay::for_records(Context& context, const Round& round) {
  const bool goes_on = is_for_records();
  if (!is_blocked_only_by_records(round, context.config.quorum()) ||
      (!goes_on && !meets_unwatched_record(context, round)) || has_any_moved(round)) {
    return std::nullopt;
  }
  const std::optional<Millis> left = time_until_records_end(round, context.config.quorum());
  const std::optional<Instant> until = left ? within_limit(context, context.now + *left) : std::nullopt;
  if (until && !goes_on) {
    context.telemetry.log(LogLevel::warning,
                          fmt::format("staying for {} to watch the last holder of {}: its key is gone, but it did not "
                                      "release the lock, and may still be working",
                                      time_until(context, *until), quoted(round.command.bid->names.front())));
  }
  return until;
}

}  // namespace redlock::core
