#include "group/drop_detector.hpp"

#include <algorithm>
#include <chrono>
#include <functional>

#include "base/rare_branch.hpp"

namespace redlock::core {
namespace {

// A longer `node_timeout` does not slow the search, since a test that was not needed costs no call anything.
constexpr Millis longest_scale{500};

// After tests that have found nothing, there are no more for this long. That bounds what slow nodes are sent.
constexpr Millis rest_after_needless_test{10'000};

// A node is silent while a large command is still on its way to it. This allows for a link of under a megabit.
constexpr std::chrono::microseconds time_per_byte{10};

// TCP takes one round trip, TLS up to two, and the question one.
constexpr int round_trips_per_test = 4;

Duration scale_of(const Config& config) { return std::min(config.node_timeout, longest_scale); }

}  // namespace

DropDetector::DropDetector(const Config& config, const Clock& clock, const Outbox& outbox, std::vector<Order>& orders)
    : config_(config), clock_(clock), outbox_(outbox), orders_(orders), members_(config.nodes.size()) {}

void DropDetector::on_answer(Node node, Duration round_trip) {
  members_[node].round_trip = round_trip;
  on_heard(node);
}

void DropDetector::on_heard(Node node) {
  members_[node].heard_at = clock_.now();
  suspects_.remove(node);
}

void DropDetector::on_test_answered(Node node) {
  if (in_test_.has(node)) {
    running_.add(node);
    slowest_test_ = std::max(slowest_test_, clock_.now() - members_[node].test_opened_at);
    end_test(node);
  }
}

void DropDetector::end_test(Node node) {
  if (in_test_.has(node)) {
    in_test_.remove(node);
    orders_.push_back({Order::Action::close, node, Purpose::test});
  }
}

// A handshake gets longer, since it takes several round trips of a length that is not known yet.
Instant DropDetector::overdue_at(Node node, const View& view) const {
  const Instant since = outbox_.waiting_since(node);
  if (since == never) {
    return never;
  }
  const Duration patience = view.shaking_hands.has(node) ? scale_of(config_) : scale_of(config_) * 2 / 5;
  return std::max(since, members_[node].heard_at) + patience +
         (time_per_byte * static_cast<Duration::rep>(outbox_.oldest_bytes(node)));
}

// A round trip can seem far longer than it was, if this process was frozen before it read the answer.
Duration DropDetector::round_trip() const {
  Duration longest{};
  for (const Node node : suspects_) {
    longest = std::max(longest, members_[node].round_trip);
  }
  return std::min<Duration>(longest, config_.node_timeout);
}

// This is `scheduling_slack`, unless `node_timeout` is too short for that.
Duration DropDetector::margin() const { return scale_of(config_) * scheduling_slack.count() / longest_scale.count(); }

Duration DropDetector::time_for_tests() const { return (round_trips_per_test * round_trip()) + (2 * margin()); }

Instant DropDetector::next_due(const View& view) const {
  if (phase_ != Phase::idle) {
    return phase_ends_;
  }
  const Quorum quorum = config_.quorum();
  const NodeSet needed = view.trusted | view.shaking_hands;
  const auto overdue = [&](Node node) { return overdue_at(node, view); };
  return quorum.is_met_by(needed) ? std::max(quorum.deciding_value(needed, overdue, std::greater{}), rest_until_)
                                  : never;
}

NodeSet DropDetector::act(const View& view) {
  const Instant now = clock_.now();
  const Quorum quorum = config_.quorum();
  const NodeSet needed = view.trusted | view.shaking_hands;
  if (phase_ != Phase::idle && (!quorum.is_met_by(needed) || quorum.is_met_by(needed - suspects_))) {
    rest_until_ = REDLOCK_RARE(phase_ != Phase::suspecting) ? now + rest_after_needless_test : rest_until_;
    reset();
  }
  if (phase_ == Phase::testing && quorum.is_met_by(needed - (suspects_ - running_))) {
    // A busy node reads its connections by turns, so it can answer a small question before a long one that came first.
    // The test was then slow as well.
    const Duration slowness = std::max(slowest_test_ - (round_trips_per_test * round_trip()), Duration::zero());
    phase_ = Phase::confirming;
    phase_ends_ = now + margin() + (4 * slowness);
  }
  if (now < next_due(view)) {
    return {};
  }
  if (REDLOCK_RARE(phase_ == Phase::confirming)) {
    return conclude(view);
  }
  phase_ == Phase::idle ? suspect(view) : start_tests();
  return {};
}

void DropDetector::suspect(const View& view) {
  const Instant now = suspected_at_ = clock_.now();
  suspects_ = (view.trusted | view.shaking_hands).where([&](Node node) { return overdue_at(node, view) <= now; });
  phase_ = Phase::suspecting;
  phase_ends_ = now + round_trip() + margin();
  result_by_ = phase_ends_ + time_for_tests();
}

void DropDetector::start_tests() {
  REDLOCK_ASSERT(phase_ == Phase::suspecting && in_test_.empty());
  for (const Node node : suspects_) {
    orders_.push_back({Order::Action::open, node, Purpose::test});
  }
  in_test_ = suspects_;
  phase_ = Phase::testing;
  phase_ends_ = never;
  tested_at_ = clock_.now();
  result_by_ = tested_at_ + time_for_tests();
}

// Whatever dropped those connections has probably dropped the others that have been as silent.
NodeSet DropDetector::conclude(const View& view) {
  // A path that loses only large packets passes every test and no handshake, which would be replaced without end.
  if (!(suspects_ & view.shaking_hands).empty()) {
    rest_until_ = clock_.now() + rest_after_needless_test;
  }
  reset();
  return config_.quorum().all_nodes().where([this](Node node) {
    return outbox_.waiting_since(node) <= tested_at_ && members_[node].heard_at <= suspected_at_;
  });
}

void DropDetector::reset() {
  for (const Node node : NodeSet(in_test_)) {
    end_test(node);
  }
  phase_ = Phase::idle;
  result_by_ = Instant::min();
  slowest_test_ = {};
  suspects_ = running_ = {};
}

}  // namespace redlock::core
