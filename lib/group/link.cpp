#include "group/link.hpp"

#include <algorithm>
#include <chrono>

namespace redlock::core {
namespace {

constexpr Duration shortest_back_off = Millis(20);
constexpr Duration longest_back_off = Millis(500);
constexpr Duration longest_doubt = std::chrono::minutes(1);

}  // namespace

void Link::open() {
  REDLOCK_ASSERT(phase_ == Phase::closed);
  phase_ = Phase::opening;
  upkeep_at_ = clock_.now() + config_.check_interval();
  silence_ = {};
  orders_.push_back({Order::Action::open, node_, Purpose::commands});
}

void Link::on_opened() {
  REDLOCK_ASSERT(phase_ == Phase::opening);
  phase_ = Phase::shaking_hands;
}

void Link::on_handshake_done() {
  REDLOCK_ASSERT(phase_ == Phase::shaking_hands);
  phase_ = Phase::ready;
  ready_since_ = clock_.now();
}

std::optional<Fault> Link::tick() {
  upkeep_at_ = clock_.now() + config_.check_interval();
  if (silence_.tick(config_.check_interval()) < config_.silence_limit()) {
    return std::nullopt;
  }
  switch (phase_) {
    case Phase::opening:
      return Fault{"the look-up of its name, credentials or TLS files does not return"};
    case Phase::shaking_hands:
      return Fault{"it does not answer: it is frozen or cut off, or rediss:// names what is no TLS port"};
    default:
      return Fault{"it does not answer: it is frozen or cut off"};
  }
}

bool Link::gives_up_in_doubt() {
  if (clock_.now() - ready_since_ < doubt_limit_) {
    return false;
  }
  doubt_limit_ = std::min(2 * doubt_limit_, longest_doubt);
  return true;
}

bool Link::has_lasted() const { return phase_ == Phase::ready && clock_.now() - ready_since_ > longest_back_off; }

bool Link::close(Entropy& entropy) {
  // A connection that ends at once counts as a failed try, or a broken server would be dialled in a tight loop.
  const bool had_lasted = has_lasted();
  back_off_ = had_lasted ? Duration::zero() : std::clamp(2 * back_off_, shortest_back_off, longest_back_off);
  upkeep_at_ = clock_.now() + jittered(back_off_, entropy);
  phase_ = Phase::closed;
  orders_.push_back({Order::Action::close, node_, Purpose::commands});
  return had_lasted;
}

}  // namespace redlock::core
