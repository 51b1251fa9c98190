#include "partitions/share.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace redlock::core {
namespace {

// A worker that starts with others may be told a moment later that its share is much smaller, so it claims in steps.
constexpr std::size_t most_claims = 64;

// A caller that drops each partition at once, as when it cannot open its files, must not keep the nodes busy.
constexpr Millis pause_after_drop{500};

class EndSignal final : public Task {
 public:
  explicit EndSignal(std::stop_source end) : end_(std::move(end)) {}
  void run() override { end_.request_stop(); }

 private:
  std::stop_source end_;
};

}  // namespace

std::optional<Error> Share::update() {
  std::optional<Error> failure;
  for (OwnLease& claim : claims_) {
    if (std::shared_ptr<Holding> lease = claim.take()) {
      gains_.push_back(std::move(lease));
    } else if (std::optional<Error> error = claim.take_error()) {
      failure = std::move(error);
    }
  }
  std::erase_if(claims_, [](const OwnLease& claim) { return !claim.is_pending(); });

  const auto is_over = [](const std::shared_ptr<Holding>& lease) { return !lease->still_held(); };
  for (const std::shared_ptr<Holding>& lease : gains_) {
    if (is_over(lease)) {
      release_own(lease);
    }
  }
  if (std::ranges::any_of(owned_, [&](const Owned& each) { return is_over(each.lease) && !each.lease->loss(); })) {
    next_claim_ = parts_.leases.dispatcher.clock.now() + pause_after_drop;
  }
  std::erase_if(gains_, is_over);
  std::erase_if(owned_, [&](const Owned& each) { return is_over(each.lease); });
  std::erase_if(draining_, is_over);
  return failure;
}

void Share::resize(std::size_t size) {
  const auto expected = [this] { return claims_.size() + gains_.size() + owned_.size(); };
  while (expected() > size) {
    give_up_one();
  }
  while (expected() < size && claims_.size() < most_claims && parts_.leases.dispatcher.clock.now() >= next_claim_) {
    claims_.emplace_back().acquire(parts_, parent_, partition_);
  }
}

// The newest goes first, since the caller has put the least work into it.
void Share::give_up_one() {
  if (!claims_.empty()) {
    claims_.back().give_up();
    claims_.pop_back();
  } else if (!gains_.empty()) {
    release_own(gains_.back());
    gains_.pop_back();
  } else {
    parts_.leases.signals.push_back(std::make_shared<EndSignal>(std::move(owned_.back().end)));
    draining_.push_back(std::move(owned_.back().lease));
    owned_.pop_back();
  }
}

void Share::stop_claiming() {
  while (!claims_.empty()) {
    give_up_one();
  }
}

void Share::lose_all() {
  for (const std::shared_ptr<Holding>& lease : handed_out()) {
    if (lease->still_held()) {
      lease->lose(LossReason::expired);
    }
  }
  owned_.clear();
  resize(0);
}

std::vector<std::shared_ptr<Holding>> Share::handed_out() const {
  std::vector<std::shared_ptr<Holding>> leases = draining_;
  std::ranges::transform(owned_, std::back_inserter(leases), &Owned::lease);
  return leases;
}

std::shared_ptr<Holding> Share::hand_out(std::stop_source end) {
  if (gains_.empty() || !gains_.front()->still_held()) {
    return nullptr;
  }
  owned_.push_back({std::move(gains_.front()), std::move(end)});
  gains_.pop_front();
  return owned_.back().lease;
}

}  // namespace redlock::core
