#include "leases/release.hpp"

#include <algorithm>
#include <utility>

#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "leases/holding.hpp"

namespace redlock::core {
namespace {

/// A clean-up that waits for room. It has no deadline, since a key that stays would block others for its TTL.
class LateCleanUp final : public Sender {
 public:
  LateCleanUp(Command release, NodeSet to) : release_(std::move(release)), to_(to) {}

  // It takes its place in line at once, so that the next attempt of the same caller cannot pass it.
  void begin() override { advance(); }

  void advance() override {
    if (context_->window.admit_or_queue(*this, Lane::leases)) {
      context_->send(std::move(release_), to_ & context_->roster.connected());
      context_->scheduler.retire(*this);
    }
  }

  void close() override {}

 private:
  Command release_;
  NodeSet to_;
};

}  // namespace

void clean_up(Context& context, Command release, NodeSet to) {
  REDLOCK_ASSERT(release.op == Op::release);
  if (to.empty()) {
    return;
  }
  if (context.window.is_open(Lane::leases)) {
    context.send(std::move(release), to);
  } else {
    context.scheduler.start(std::make_shared<LateCleanUp>(std::move(release), to));
  }
}

void Release::begin() {
  deadline_ = context_->now + context_->config.node_timeout;
  was_held_ = lease_->end(in_time_);
}

void Release::advance() {
  if (!round_ && enter_window(Lane::leases, deadline_)) {
    start_round(
        {.op = Op::release, .bid = Holding::bid_of(lease_), .has_successor = context_->waiters.on_release(lease_->bid)},
        context_->to_release(lease_->touched()));
  }
  if (round_) {
    count_votes();
  }
}

void Release::count_votes() {
  Context& context = *context_;
  const NodeSet lacked = round_->said(Verdict::no);
  const bool voted = context.is_quorum(round_->voted());
  // A lease that was held on a bare quorum gets mixed answers. Only a quorum without its token proves a loss.
  const bool proves_loss = context.is_quorum(lacked);
  const bool undecided = !proves_loss && context.is_quorum((voted ? lacked : round_->voted()) | round_->pending());
  const Instant until = undecided && voted ? std::min(deadline_, wait_for_others_until()) : deadline_;
  if (undecided && context.now < until) {
    context.scheduler.wake_at(*this, until);
  } else if (proves_loss || !was_held_) {
    finish(lease_lost());
  } else if (voted) {
    finish();
  } else {
    finish(was_cut_short() ? no_room_in_time() : no_quorum(context, round_.get()));
  }
}

void Release::on_finished(Context& context) {
  if (!round_) {
    // The caller waits no longer, but the keys are still deleted.
    clean_up(context, {.op = Op::release, .bid = Holding::bid_of(lease_)}, context.to_release(lease_->touched()));
    error = was_held_ ? std::move(error) : lease_lost();
  }
  context.telemetry.on_released(*lease_, at_, in_time_, error);
}

}  // namespace redlock::core
