#include "core/stall.hpp"

#include <algorithm>

#include "core/context.hpp"

namespace redlock::core {

// A refusal for another reason changes nothing, since that is what a caller meets after another has passed.
void Stall::on_refusal(const Round& round, Instant now) {
  NodeTime latest = 0;
  for (const auto& [node, reply] : round.details) {
    latest = std::max(latest, round.voters.has(node) ? reply.reservation : 0);
  }
  if (latest != 0 && latest != reservation_) {
    reservation_ = latest;
    since_ = now;
  }
}

// A caller also waits for as long as the reservation's owner had when it came. So the pauses between those who pass
// grow, until the owner's names are all free at once.
Instant Stall::passable_at(const Context& context, Instant arrival, NodeTime ticket_time) const {
  const std::chrono::microseconds head_start(ticket_time - reservation_);
  const Millis patience = context.telemetry.stats().held > 0 ? patience_of_a_holder : patience_of_others;
  return std::max(after(since_, patience),
                  arrival + std::clamp<std::chrono::microseconds>(head_start, {}, longest_deference));
}

}  // namespace redlock::core
