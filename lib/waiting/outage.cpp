#include "waiting/outage.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "locks/quorum_wait.hpp"

namespace redlock::core {

void Outage::add(LockCall& call, Millis outage_wait) {
  by_wait_[outage_wait].push_back(call);
  plan_ping(outage_wait);
}

// Since when no quorum has been both trusted and free of unanswered commands. It is `never` while one is.
Instant Outage::began() const {
  const NodeSet trusted = context_.trusted();
  if (!context_.is_quorum(trusted)) {
    // A node whose connection has been given up owes nothing, but is no more there than it was.
    return std::min(began_, context_.now);
  }
  std::array<Instant, max_nodes> waiting_since;
  Instant* end = waiting_since.data();
  for (const Node node : trusted) {
    *end++ = context_.outbox.waiting_since(node);
  }
  Instant* const deciding = &waiting_since[context_.config.quorum() - 1];
  std::nth_element(waiting_since.data(), deciding, end, std::greater{});
  return *deciding;
}

// With no time at all, every round trip would count as an outage.
Millis Outage::allowance(Millis outage_wait) const {
  const bool may_answer = context_.is_quorum(context_.trusted() | context_.roster.connecting());
  return outage_wait == Millis::zero() && may_answer ? context_.config.node_timeout : outage_wait;
}

void Outage::plan_ping(Millis outage_wait) {
  ping_at_ = std::min(ping_at_, context_.now + std::clamp(allowance(outage_wait) / 4, Millis(10), Millis(1000)));
}

void Outage::on_no_quorum(Error failure) {
  errors_ = {errors_ ? errors_->first : context_.now, context_.now, std::move(failure)};
}

// When the oldest of the calls fails.
Instant Outage::limit_of(Millis outage_wait, const Calls& calls, Instant silent_since) const {
  if (calls.empty()) {
    return never;
  }
  const Instant arrival = calls.front().arrival();
  const Instant by_silence = after(std::max(silent_since, arrival), allowance(outage_wait));
  const Instant by_errors = errors_ ? after(std::max(errors_->first, arrival), outage_wait) : never;
  return errors_ && by_errors <= errors_->last ? std::min(by_silence, by_errors) : by_silence;
}

Instant Outage::next_due() const {
  const Instant since = by_wait_.empty() ? never : began();
  Instant next = never;
  for (const auto& [outage_wait, calls] : by_wait_) {
    next = calls.empty() ? next : std::min({next, ping_at_, limit_of(outage_wait, calls, since)});
  }
  return next;
}

void Outage::act() {
  std::erase_if(by_wait_, [](const auto& entry) { return entry.second.empty(); });
  if (by_wait_.empty()) {
    began_ = ping_at_ = never;
    return;
  }
  began_ = began();
  if (context_.now >= ping_at_) {
    ping_at_ = never;
    context_.send({.op = Op::read_clock}, context_.trusted() - context_.outbox.silent_since(context_.now));
  }
  for (auto& [outage_wait, calls] : by_wait_) {
    plan_ping(outage_wait);
    while (limit_of(outage_wait, calls, began_) <= context_.now) {
      const bool nodes_answer = errors_ && errors_->last == context_.now;
      calls.pop_front().fail_in_outage(nodes_answer ? errors_->latest : outage_lasted(context_, outage_wait));
    }
  }
}

}  // namespace redlock::core
