// The C functions of a lease.

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "api/access.hpp"
#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "c/queue.hpp"

using namespace redlock;
using namespace redlock::c;
using std::chrono::milliseconds;

namespace {

redlock_bytes bytes_of(const std::string& string) { return {string.c_str(), string.size()}; }

Result<std::shared_ptr<LossListeners>> listeners_of(redlock_lease* lease) {
  return refuse_if_inherited(value_of(lease)).map([&] { return lease->listeners; });
}

}  // namespace

void redlock_lease_free(redlock_lease* lease) {
  if (lease && detail::Access::is_inherited(lease->value)) {
    lease->listeners->abandon();
  }
  delete lease;
}

redlock_bytes redlock_lease_name(const redlock_lease* lease) {
  return lease ? bytes_of(lease->value.name()) : redlock_text("");
}

redlock_bytes redlock_lease_token(const redlock_lease* lease) {
  return lease ? bytes_of(lease->value.token()) : redlock_text("");
}

size_t redlock_lease_permits(const redlock_lease* lease, const int** numbers) {
  const std::span<const int> permits = lease ? std::span(lease->value.permits()) : std::span<const int>();
  if (numbers != nullptr) {
    *numbers = permits.data();
  }
  return permits.size();
}

redlock_error* redlock_lease_fence(const redlock_lease* lease, int64_t* fence) {
  return giving(fence, [&]() -> Result<std::int64_t> {
    if (const auto value = given(lease, "lease").value.fence()) {
      return *value;
    }
    return tl::unexpected(Error(Errc::invalid_argument, "the lease has no fence. Set fenced when you acquire it."));
  });
}

bool redlock_lease_valid(const redlock_lease* lease) { return lease != nullptr && lease->value.valid(); }

int64_t redlock_lease_remaining_ms(const redlock_lease* lease) { return lease ? lease->value.remaining().count() : 0; }

redlock_error* redlock_lease_on_lost(redlock_lease* lease, redlock_loss_callback callback, void* user) {
  return guarded([&] {
    return listeners_of(lease).map([&](const std::shared_ptr<LossListeners>& listeners) {
      listeners->set_callback(lease->value.lost(),
                              [callback = &given(callback, "the callback"), user] { callback(user); });
    });
  });
}

redlock_error* redlock_lease_lost_fd(redlock_lease* lease, int* fd) {
  return giving_descriptor(fd, [&] {
    return listeners_of(lease).map([&](const auto& listeners) {
      return listeners->descriptor(detail::Access::first_to_hear_of_loss(lease->value));
    });
  });
}

redlock_error* redlock_queue_follow_lease(redlock_queue* queue, redlock_lease* lease) {
  return guarded([&] {
    return listeners_of(lease).and_then([&](const auto& /*listeners*/) {
      return given(queue, "queue")
          .post_at(detail::Access::first_to_hear_of_loss(lease->value), REDLOCK_COMPLETION_LOSS);
    });
  });
}

redlock_error* redlock_lease_extend(redlock_lease* lease, int64_t ttl_ms) {
  return guarded([&] { return value_of(lease).extend(milliseconds(ttl_ms)); });
}

redlock_error* redlock_async_lease_extend(redlock_lease* lease, int64_t ttl_ms, redlock_done_callback callback,
                                          void* user) {
  return guarded([&] { value_of(lease).async_extend(milliseconds(ttl_ms), calling(callback, user)); });
}

redlock_error* redlock_lease_release(redlock_lease* lease) {
  return guarded([&] { return value_of(lease).release(); });
}

redlock_error* redlock_async_lease_release(redlock_lease* lease, redlock_done_callback callback, void* user) {
  return guarded([&] { value_of(lease).async_release(calling(callback, user)); });
}

redlock_error* redlock_lease_detach(redlock_lease* lease, char** handle) {
  return giving(handle, [&] { return value_of(lease).detach(); });
}

redlock_error* redlock_async_lease_detach(redlock_lease* lease, redlock_handle_callback callback, void* user) {
  return guarded([&] { value_of(lease).async_detach(calling(callback, user)); });
}

redlock_error* redlock_lease_downgrade(redlock_lease* lease, redlock_lease** reader) {
  return giving(reader, [&] { return value_of(lease).downgrade(); });
}

redlock_error* redlock_async_lease_downgrade(redlock_lease* lease, redlock_lease_callback callback, void* user) {
  return guarded([&] { value_of(lease).async_downgrade(calling(callback, user)); });
}
