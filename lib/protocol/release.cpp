#include "protocol/release.hpp"

#include <algorithm>
#include <utility>

#include "protocol/explain.hpp"
#include "protocol/holding.hpp"

namespace redlock::protocol {

Release::Release(Context& context, Id id, Id lease) : Machine(context, id) {
  if (auto* const holding = context.scheduler.find<Holding>(lease)) {
    was_held_ = holding->still_held();
    start_round({.op = Op::release, .bid = holding->bid()}, context.to_clean(holding->touched()));
    context.scheduler.retire(*holding);
  }
}

void Release::advance() {
  if (!round_ || context_.is_quorum(round_->said(Verdict::no))) {
    finish(tl::unexpected(lease_lost()));
    return;
  }
  const NodeSet pending = round_->pending();
  const bool voted = context_.is_quorum(round_->voted());
  // A lease that was held on a bare quorum gets mixed answers. Only a quorum without its token proves a loss.
  const bool undecided = context_.is_quorum((voted ? round_->said(Verdict::no) : round_->voted()) | pending);
  const Instant until = std::min(round_->start + context_.config.node_timeout, voted ? patience() : never);
  if (undecided && context_.now < until) {
    context_.scheduler.wake_at(*this, until);
  } else if (!was_held_) {
    finish(tl::unexpected(lease_lost()));
  } else if (!voted) {
    finish(tl::unexpected(no_quorum(context_, round_.get())));
  } else {
    finish({});
  }
}

void Release::finish(Result<void> result) {
  context_.actions.emplace_back(Finished{.call = id(), .result = std::move(result)});
  context_.scheduler.retire(*this);
}

}  // namespace redlock::protocol
