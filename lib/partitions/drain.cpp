#include "partitions/drain.hpp"

#include <utility>

#include "partitions/own_lease.hpp"

namespace redlock::core {

void Drain::take_over(std::shared_ptr<Holding> count, std::vector<std::shared_ptr<Holding>> partitions) {
  count_ = std::move(count);
  partitions_ = std::move(partitions);
  dispatcher_.scheduler.wake(*this);
}

void Drain::advance() {
  std::erase_if(partitions_, [](const std::shared_ptr<Holding>& lease) { return !lease->still_held(); });
  if (!partitions_.empty() && count_ && count_->still_held()) {
    dispatcher_.scheduler.wake_at(*this, dispatcher_.clock.now() + look_interval);
    return;
  }
  for (const std::shared_ptr<Holding>& lease : partitions_) {
    lease->lose(LossReason::expired);
  }
  if (count_) {
    release_own(count_);
  }
  dispatcher_.scheduler.retire(*this);
}

// A closing client releases a lease that nobody has claimed. It leaves the others to expire, since their work may be
// winding down, and the count must then last as long. A partition may be on its way to the caller, so only closing it
// tells which of the two it is.
void Drain::close() {
  for (const std::shared_ptr<Holding>& lease : partitions_) {
    if (lease->still_held()) {
      lease->close();
      if (count_ && lease->loss()) {
        count_->state.claim();
      }
    }
  }
  dispatcher_.scheduler.retire(*this);
}

}  // namespace redlock::core
