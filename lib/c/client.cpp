// The C functions that open a client, and that take locks with it.

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "net/signals.hpp"
#include "redlock/metrics.hpp"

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

std::map<std::string, std::string> labels_in(std::span<const char* const> names, std::span<const char* const> values) {
  std::map<std::string, std::string> labels;
  for (size_t at = 0; at < names.size(); ++at) {
    labels[std::string(string_in(names[at], "a label's name"))] = string_in(values[at], "a label's value");
  }
  return labels;
}

}  // namespace

const char* redlock_version() { return REDLOCK_VERSION; }

redlock_error* redlock_client_open(const redlock_options* options, redlock_client** client) {
  return giving(client, [&] { return Client::open(for_opening(options)); });
}

// This closes a copy of the client, since a callback that runs during the close may free the handle.
redlock_error* redlock_client_close(redlock_client* client) {
  return guarded([&] { Client(value_of(client)).close(); });
}

redlock_error* redlock_async_client_close(redlock_client* client, redlock_done_callback callback, void* user) {
  return guarded([&] {
    auto close = [copy = std::optional(value_of(client)), done = calling(callback, user)]() mutable {
      // The copy goes before the callback runs, since the program may exit as soon as it has.
      std::exchange(copy, std::nullopt).value().close();
      done(Result<void>());
    };
    net::start_thread_without_signals(std::move(close)).detach();
  });
}

void redlock_client_free(redlock_client* client) { delete client; }

redlock_error* redlock_client_stats(redlock_client* client, redlock_stats** stats) {
  return giving(stats, [&] { return Result<Stats>(value_of(client).stats()); });
}

redlock_error* redlock_client_metrics(redlock_client* client, const char* const* label_names,
                                      const char* const* label_values, size_t count, char** text) {
  return giving(text, [&] {
    const auto labels =
        labels_in(array_in(label_names, count, "label_names"), array_in(label_values, count, "label_values"));
    return metrics_of(value_of(client).stats(), labels).map(prometheus_text);
  });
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
