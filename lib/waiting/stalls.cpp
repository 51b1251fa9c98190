#include "waiting/stalls.hpp"

#include <algorithm>

#include "base/rare_branch.hpp"
#include "waiting/lines.hpp"

namespace redlock::core {
namespace {

std::string line_of(const Bid& bid) {
  std::pmr::string key;
  write_line_key(bid, key);
  return std::string(key);
}

}  // namespace

void Stalls::on_refusal(const Bid& bid, NodeTime reservation, Instant arrival) {
  if (is_forgotten() || by_line_.size() >= max_stalls) {
    by_line_.clear();
  }
  last_refusal_ = clock_.now();
  Stall& stall = by_line_[line_of(bid)];
  if (stall.reservation != reservation) {
    stall = {.reservation = reservation, .since = clock_.now()};
  } else if (REDLOCK_RARE(arrival > stall.passed_at)) {
    stall = {.reservation = reservation, .since = clock_.now(), .passes = std::min(stall.passes + 1, 10)};
  }
}

Stalls::Pass Stalls::pass_for(const Bid& bid, Instant arrival, bool client_holds_a_lease) const {
  const auto found = is_forgotten() ? by_line_.end() : by_line_.find(line_of(bid));
  if (found == by_line_.end() || arrival > found->second.passed_at) {
    return {};
  }
  const Stall& stall = found->second;
  const Millis first = client_holds_a_lease ? patience_of_a_holder : patience_of_others;
  return {stall.reservation,
          std::min(stall.passed_at, stall.since + std::min(first * (1 << stall.passes), longest_patience))};
}

void Stalls::on_passed(const Bid& bid) {
  if (const auto found = by_line_.find(line_of(bid)); found != by_line_.end()) {
    found->second.passed_at = std::min(found->second.passed_at, clock_.now());
  }
}

}  // namespace redlock::core
