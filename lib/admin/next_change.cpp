#include "admin/next_change.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "calls/dispatcher.hpp"

namespace redlock::admin {
namespace {

using core::Millis;
using core::RetryTimer;

// The pause before the next reading if the nodes disagree. They disagree for a moment whenever callers race, and may
// send no notice when the race is over.
constexpr Millis poll_in_doubt{100};

// A watcher reads again before the nodes forget it, which is after 3 s.
constexpr Millis longest_gap{2500};

// A change of leader takes two notices, and each is followed by two readings.
constexpr int least_run = 5;

bool is_clear(const Reading& reading) { return reading.is_final && reading.report.state != LockState::partial; }

auto identity_of(const LockReport& report, Scope scope) {
  std::set<std::tuple<LockKind, int, std::string_view>> holders;
  for (const Holder& holder : report.holders) {
    holders.emplace(holder.kind, holder.permit, holder.token);
  }
  return std::pair(scope == Scope::all_holders ? report.state : LockState::unknown, std::move(holders));
}

}  // namespace

// The first reading is due at once, since a notice that came between two calls has reached nobody.
void NextChange::begin() {
  Query::begin();
  state_->number = dispatcher_.notices.listen(*this, state_->number);
  state_->timer.poll_at(now(), {});
  if (state_->believed_until == core::never) {
    state_->believed_until = now() + RetryTimer::longest_poll;
  }
}

void NextChange::on_notice(core::Node node) {
  state_->timer.on_notice(node, now());
  wake();
}

void NextChange::on_finished() {
  dispatcher_.notices.stop_listening(state_->number);
  Query::on_finished();
}

bool NextChange::may_begin_step() {
  if (const core::Instant due = state_->timer.due(quorum_, now()); now() < due) {
    wake_at(due);
    return false;
  }
  // The watchers of a hot name share a hundred readings a second, and fewer if each reads many permits. A poll of a
  // name that has not changed is not counted, so that the next change can be read at once.
  const Millis alone = std::max(RetryTimer::least_gap, Millis(state_->permits / 4));
  const auto watchers = static_cast<Millis::rep>(std::min<std::size_t>(state_->watchers, 1000));
  const Millis gap = std::min(alone * watchers, longest_gap);
  if (!std::exchange(is_quiet_, false) || state_->timer.has_notice()) {
    const auto run = static_cast<int>(RetryTimer::longest_run * RetryTimer::least_gap / gap);
    state_->timer.on_attempt(now(), gap, std::max(run, least_run));
  }
  step_began_ = now();
  std::ranges::fill(answers_, Answer{});
  return true;
}

std::optional<core::Command> NextChange::question_for(core::Node /*node*/) {
  return core::command::ReadHolders{.name = state_->name,
                                    .scope = state_->scope,
                                    .permits = state_->permits,
                                    .ticket = dispatcher_.notices.ticket(state_->number)};
}

bool NextChange::has_heard_enough() const { return is_clear(read()); }

void NextChange::on_step_ended() {
  const core::Instant now = this->now();
  state_->watchers = 1;
  for (const Answer& answer : answers_) {
    const auto* const page = answer.as<core::Page>();
    state_->watchers = std::max(state_->watchers, page != nullptr ? page->watchers : 0);
  }
  Reading reading = read();
  LockReport& report = reading.report;
  core::Instant poll_at = now + (is_clear(reading) ? RetryTimer::until_poll(entropy_) : poll_in_doubt);
  if (is_clear(reading)) {
    is_quiet_ = true;
    state_->believed_until = report.holders.empty() ? poll_at + config().node_timeout : now;
    for (const Holder& holder : report.holders) {
      // No notice is sent when a key expires, so read again just after that time.
      const core::Instant expiry = core::after(now + Millis(1), holder.time_left);
      poll_at = std::min(poll_at, expiry);
      state_->believed_until = std::max(state_->believed_until, expiry);
    }
  } else if (now < state_->believed_until) {
    state_->timer.poll_at(std::min(poll_at, state_->believed_until), now - step_began_);
    return;
  } else {
    report.state = report.holders.empty() ? LockState::unknown : LockState::held;
  }
  state_->timer.poll_at(poll_at, now - step_began_);
  tell(std::move(report));
}

void NextChange::tell(LockReport report) {
  if (!state_->told || identity_of(*state_->told, state_->scope) != identity_of(report, state_->scope)) {
    state_->told = std::move(report);
    finish();
  }
}

}  // namespace redlock::admin
