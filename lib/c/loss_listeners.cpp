#include "c/loss_listeners.hpp"

#include <sys/eventfd.h>

#include <tuple>
#include <utility>

#include "api/access.hpp"

namespace redlock::c {

// A new listener runs its callback at once if the lease is lost, and a listener's destructor waits for a running
// callback. The callback may call this class, so listeners are made and destroyed outside the mutex.
void LossListeners::set_callback(const std::stop_token& lost, std::function<void()> callback) {
  exchange_callback(nullptr);
  exchange_callback(std::make_unique<Listener>(lost, std::move(callback)));
}

std::unique_ptr<LossListeners::Listener> LossListeners::exchange_callback(std::unique_ptr<Listener> next) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(callback_, std::move(next));
}

int LossListeners::descriptor(const std::stop_token& lost) {
  const std::scoped_lock lock(mutex_);
  if (!makes_readable_) {
    descriptor_ = net::Descriptor::checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
    makes_readable_ = std::make_unique<Listener>(lost, [fd = descriptor_.get()] { eventfd_write(fd, 1); });
  }
  return descriptor_.get();
}

void LossListeners::abandon() {
  std::ignore = makes_readable_.release();
  std::ignore = callback_.release();
}

Result<void> refuse_if_inherited(const Lease& lease) {
  if (detail::Access::is_inherited(lease)) {
    return tl::unexpected(Error(Errc::closed, "the lease belongs to the parent process. Take a new one after a fork."));
  }
  return {};
}

}  // namespace redlock::c
