#include "admin/next_change.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "engine/context.hpp"

namespace redlock::admin {
namespace {

using core::Millis;
using core::RetryTimer;

// The nodes disagree for a moment whenever callers race, and no notice may follow.
constexpr Millis poll_in_doubt{100};

bool is_clear(const Reading& reading) { return reading.is_final && reading.report.state != LockState::partial; }

auto identity_of(const LockReport& report, Scope scope) {
  std::set<std::tuple<LockKind, int, std::string_view>> holders;
  for (const Holder& holder : report.holders) {
    holders.emplace(holder.kind, holder.permit, holder.token);
  }
  return std::pair(scope == Scope::leader ? LockState::unknown : report.state, std::move(holders));
}

}  // namespace

// The first reading is due at once, since a notice that came between two calls has reached nobody.
void NextChange::begin() {
  Query::begin();
  number_ = context_->waiters.listen(*this);
  watcher_->timer.poll_at(context_->now, {});
  if (watcher_->believed_until == core::never) {
    watcher_->believed_until = context_->now + RetryTimer::longest_poll;
  }
}

void NextChange::on_notice(core::Node node) {
  watcher_->timer.on_notice(*context_, node);
  context_->scheduler.wake(*this);
}

void NextChange::on_finished(core::Context& context) {
  context.waiters.stop_listening(number_);
  Query::on_finished(context);
}

bool NextChange::may_begin_step() {
  if (const core::Instant due = watcher_->timer.due(*context_); context_->now < due) {
    context_->scheduler.wake_at(*this, due);
    return false;
  }
  // A node takes about 2 microseconds to read a permit, so one watcher of a hot name gets under 1% of its time.
  watcher_->timer.on_attempt(*context_, std::max(RetryTimer::least_gap, Millis(watcher_->permits / 4)));
  step_began_ = context_->now;
  std::ranges::fill(answers_, Answer{});
  return true;
}

std::optional<core::Command> NextChange::question_for(core::Node /*node*/) {
  return question_about_holders(watcher_->name, watcher_->scope, watcher_->permits,
                                context_->tokens.ticket(0, core::Kind::exclusive, number_));
}

bool NextChange::has_heard_enough() const { return is_clear(read()); }

void NextChange::on_step_ended() {
  const core::Instant now = context_->now;
  Reading reading = read();
  LockReport& report = reading.report;
  core::Instant poll_at = now + (is_clear(reading) ? context_->jittered(RetryTimer::longest_poll) : poll_in_doubt);
  if (is_clear(reading)) {
    watcher_->believed_until = report.holders.empty() ? poll_at + context_->config.node_timeout : now;
    for (const Holder& holder : report.holders) {
      // Nobody announces that a key has expired.
      const core::Instant expiry = core::after(now + Millis(1), holder.time_left);
      poll_at = std::min(poll_at, expiry);
      watcher_->believed_until = std::max(watcher_->believed_until, expiry);
    }
  } else if (now < watcher_->believed_until) {
    watcher_->timer.poll_at(std::min(poll_at, watcher_->believed_until), now - step_began_);
    return;
  } else {
    report.state = report.holders.empty() ? LockState::unknown : LockState::held;
  }
  watcher_->timer.poll_at(poll_at, now - step_began_);
  tell(std::move(report));
}

void NextChange::tell(LockReport report) {
  if (!watcher_->told || identity_of(*watcher_->told, watcher_->scope) != identity_of(report, watcher_->scope)) {
    watcher_->told = std::move(report);
    finish();
  }
}

}  // namespace redlock::admin
