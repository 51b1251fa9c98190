#include "partitions/own_lease.hpp"

#include <utility>

#include "leases/release.hpp"
#include "partitions/subcall.hpp"

namespace redlock::core {

// A client that closes may have released the lease already.
void release_own(const std::shared_ptr<Holding>& lease) {
  Dispatcher& dispatcher = lease->keeper.dispatcher;
  if (std::shared_ptr<Release> release = Release::of(lease, dispatcher.clock.now())) {
    dispatcher.scheduler.start(std::move(release));
  }
}

void OwnLease::acquire(const LockParts& parts, Machine& parent, Request request) {
  give_up();
  call_ = Subcall<Acquisition>::start(parent, parts, std::move(request));
}

void OwnLease::collect() {
  if (call_ && !call_->is_running() && !call_->error) {
    lease_ = std::exchange(call_, nullptr)->take_lease();
  }
}

Holding* OwnLease::held() {
  collect();
  return lease_ && lease_->still_held() ? lease_.get() : nullptr;
}

std::optional<Error> OwnLease::take_error() {
  collect();
  return call_ && !call_->is_running() ? std::exchange(call_, nullptr)->error : std::nullopt;
}

std::shared_ptr<Holding> OwnLease::take() {
  collect();
  return std::move(lease_);
}

void OwnLease::give_up() {
  if (const std::shared_ptr<Holding> lease = take()) {
    release_own(lease);
  }
  cancel_subcall(call_);
}

}  // namespace redlock::core
