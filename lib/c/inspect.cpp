// The C functions that inspect locks and nodes, and that release a lock by its token.

#include "redlock/inspect.hpp"

#include <chrono>

#include "c/boundary.hpp"
#include "c/handles.hpp"

using namespace redlock;
using namespace redlock::c;
using std::chrono::milliseconds;

redlock_error* redlock_inspect(redlock_client* client, redlock_bytes name, redlock_report** report) {
  return giving(report, [&] { return inspect(value_of(client), bytes_in(name, "name")); });
}

redlock_error* redlock_async_inspect(redlock_client* client, redlock_bytes name, redlock_report_callback callback,
                                     void* user) {
  return guarded([&] { async_inspect(value_of(client), bytes_in(name, "name"), calling(callback, user)); });
}

redlock_error* redlock_async_watch_lock(redlock_client* client, redlock_bytes name, int permits,
                                        const redlock_cancel* cancel, redlock_report_callback on_change,
                                        redlock_done_callback on_done, void* user) {
  return guarded([&] {
    async_watch_lock(value_of(client), bytes_in(name, "name"), permits, token_of(cancel),
                     calling_with_each(on_change, user), calling(on_done, user));
  });
}

redlock_error* redlock_list_locks(redlock_client* client, redlock_bytes prefix, redlock_listing** listing) {
  return giving(listing, [&] { return list_locks(value_of(client), bytes_in(prefix, "prefix")); });
}

redlock_error* redlock_async_list_locks(redlock_client* client, redlock_bytes prefix, redlock_listing_callback callback,
                                        void* user) {
  return guarded([&] { async_list_locks(value_of(client), bytes_in(prefix, "prefix"), calling(callback, user)); });
}

redlock_error* redlock_release_token(redlock_client* client, redlock_bytes name, redlock_bytes token,
                                     int64_t delay_ms) {
  return guarded([&] {
    return release_token(value_of(client), bytes_in(name, "name"), bytes_in(token, "token"), milliseconds(delay_ms));
  });
}

redlock_error* redlock_async_release_token(redlock_client* client, redlock_bytes name, redlock_bytes token,
                                           int64_t delay_ms, redlock_done_callback callback, void* user) {
  return guarded([&] {
    async_release_token(value_of(client), bytes_in(name, "name"), bytes_in(token, "token"), milliseconds(delay_ms),
                        calling(callback, user));
  });
}

redlock_error* redlock_diagnose(redlock_client* client, redlock_diagnosis** diagnosis) {
  return giving(diagnosis, [&] { return diagnose(value_of(client)); });
}

redlock_error* redlock_async_diagnose(redlock_client* client, redlock_diagnosis_callback callback, void* user) {
  return guarded([&] { async_diagnose(value_of(client), calling(callback, user)); });
}
