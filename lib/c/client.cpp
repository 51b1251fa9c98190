// The C functions that open a client, and that take locks with it.

#include <chrono>
#include <string>
#include <vector>

#include "c/boundary.hpp"
#include "c/handles.hpp"

using namespace redlock;
using namespace redlock::c;
using std::chrono::milliseconds;

namespace {

std::vector<std::string> names_in(const redlock_bytes* names, size_t count) {
  std::vector<std::string> copies;
  for (const redlock_bytes name : array_in(names, count, "names")) {
    copies.emplace_back(bytes_in(name, "a name"));
  }
  return copies;
}

}  // namespace

const char* redlock_version() { return REDLOCK_VERSION; }

redlock_error* redlock_client_open(const redlock_options* options, redlock_client** client) {
  return giving(client, [&] {
    Options settings = given(options, "options").value;
    // `redlock_client_close` must wait for due callbacks. `Client::close` waits only until an executor has been handed
    // them, so this executor runs each one as it is handed over.
    settings.executor = [](const auto& task) { task(); };
    return Client::open(settings);
  });
}

// This closes a copy of the client, since a callback that runs during the close may free the handle.
redlock_error* redlock_client_close(redlock_client* client) {
  return guarded([&] { Client(value_of(client)).close(); });
}

void redlock_client_free(redlock_client* client) { delete client; }

redlock_error* redlock_client_stats(redlock_client* client, redlock_stats** stats) {
  return giving(stats, [&] { return Result<Stats>(value_of(client).stats()); });
}

redlock_error* redlock_wait_ready(redlock_client* client, int64_t timeout_ms) {
  return guarded([&] { return value_of(client).wait_ready(milliseconds(timeout_ms)); });
}

redlock_error* redlock_async_wait_ready(redlock_client* client, int64_t timeout_ms, redlock_done_callback callback,
                                        void* user) {
  return guarded([&] { value_of(client).async_wait_ready(milliseconds(timeout_ms), calling(callback, user)); });
}

redlock_error* redlock_acquire(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                               redlock_lease** lease) {
  return giving(lease, [&] { return value_of(client).acquire(bytes_in(name, "name"), or_defaults(options)); });
}

redlock_error* redlock_async_acquire(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                     redlock_lease_callback callback, void* user) {
  return guarded(
      [&] { value_of(client).async_acquire(bytes_in(name, "name"), or_defaults(options), calling(callback, user)); });
}

redlock_error* redlock_acquire_all(redlock_client* client, const redlock_bytes* names, size_t count,
                                   const redlock_lock_options* options, redlock_lease** lease) {
  return giving(lease, [&] { return value_of(client).acquire_all(names_in(names, count), or_defaults(options)); });
}

redlock_error* redlock_async_acquire_all(redlock_client* client, const redlock_bytes* names, size_t count,
                                         const redlock_lock_options* options, redlock_lease_callback callback,
                                         void* user) {
  return guarded([&] {
    value_of(client).async_acquire_all(names_in(names, count), or_defaults(options), calling(callback, user));
  });
}

redlock_error* redlock_acquire_shared(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                      redlock_lease** lease) {
  return giving(lease, [&] { return value_of(client).acquire_shared(bytes_in(name, "name"), or_defaults(options)); });
}

redlock_error* redlock_async_acquire_shared(redlock_client* client, redlock_bytes name,
                                            const redlock_lock_options* options, redlock_lease_callback callback,
                                            void* user) {
  return guarded([&] {
    value_of(client).async_acquire_shared(bytes_in(name, "name"), or_defaults(options), calling(callback, user));
  });
}

redlock_error* redlock_acquire_permits(redlock_client* client, redlock_bytes name, int count, int permits,
                                       const redlock_lock_options* options, redlock_lease** lease) {
  return giving(lease, [&] {
    return value_of(client).acquire_permits(bytes_in(name, "name"), count, permits, or_defaults(options));
  });
}

redlock_error* redlock_async_acquire_permits(redlock_client* client, redlock_bytes name, int count, int permits,
                                             const redlock_lock_options* options, redlock_lease_callback callback,
                                             void* user) {
  return guarded([&] {
    value_of(client).async_acquire_permits(bytes_in(name, "name"), count, permits, or_defaults(options),
                                           calling(callback, user));
  });
}

redlock_error* redlock_adopt(redlock_client* client, const char* handle, const redlock_lock_options* options,
                             redlock_lease** lease) {
  return giving(lease, [&] { return value_of(client).adopt(string_in(handle, "handle"), or_defaults(options)); });
}

redlock_error* redlock_async_adopt(redlock_client* client, const char* handle, const redlock_lock_options* options,
                                   redlock_lease_callback callback, void* user) {
  return guarded([&] {
    value_of(client).async_adopt(string_in(handle, "handle"), or_defaults(options), calling(callback, user));
  });
}

redlock_error* redlock_renew(redlock_client* client, const char* handle, const redlock_lock_options* options,
                             int64_t* validity_ms) {
  return giving(validity_ms, [&] { return value_of(client).renew(string_in(handle, "handle"), or_defaults(options)); });
}

redlock_error* redlock_async_renew(redlock_client* client, const char* handle, const redlock_lock_options* options,
                                   redlock_validity_callback callback, void* user) {
  return guarded([&] {
    value_of(client).async_renew(string_in(handle, "handle"), or_defaults(options), calling(callback, user));
  });
}
