#include "waiting/stalls.hpp"

#include <algorithm>

#include "engine/context.hpp"

namespace redlock::core {
namespace {

std::string line_of(const Bid& bid) {
  std::pmr::string key;
  write_line_key(bid, key);
  return std::string(key);
}

}  // namespace

bool Stalls::is_forgotten() const { return by_line_.empty() || context_.now > last_refusal_ + memory; }

// A refusal for another reason changes nothing, since that is what a caller meets after another has passed.
void Stalls::on_refusal(const Round& round, Instant arrival) {
  NodeTime latest = 0;
  for (const auto& [node, reply] : round.details) {
    latest = std::max(latest, round.voters.has(node) ? reply.reservation : 0);
  }
  if (latest == 0) {
    return;
  }
  if (is_forgotten() || by_line_.size() >= max_stalls) {
    by_line_.clear();
  }
  last_refusal_ = context_.now;
  Stall& stall = by_line_[line_of(*round.command.bid)];
  if (stall.reservation != latest) {
    stall = {.reservation = latest, .since = context_.now};
  } else if (arrival > stall.passed_at) {
    stall = {.reservation = latest, .since = context_.now, .passes = std::min(stall.passes + 1, 10)};
  }
}

// Each pause is twice the one before, until the names of the reservation's owner are all free at once.
Stalls::Pass Stalls::pass_for(const Bid& bid, Instant arrival) const {
  const auto found = is_forgotten() ? by_line_.end() : by_line_.find(line_of(bid));
  if (found == by_line_.end() || arrival > found->second.passed_at) {
    return {};
  }
  const Stall& stall = found->second;
  const Millis first = context_.telemetry.stats().held > 0 ? patience_of_a_holder : patience_of_others;
  return {stall.reservation,
          std::min(stall.passed_at, stall.since + std::min(first * (1 << stall.passes), longest_patience))};
}

void Stalls::on_passed(const Bid& bid) {
  if (const auto found = by_line_.find(line_of(bid)); found != by_line_.end()) {
    found->second.passed_at = std::min(found->second.passed_at, context_.now);
  }
}

}  // namespace redlock::core
