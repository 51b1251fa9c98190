// The C functions for elections.

#include <string>
#include <utility>

#include "c/boundary.hpp"
#include "c/handles.hpp"

using namespace redlock;
using namespace redlock::c;

namespace {

Election election(redlock_client* client, redlock_bytes name, LockOptions options = {}) {
  return {value_of(client), std::string(bytes_in(name, "name")), std::move(options)};
}

}  // namespace

redlock_error* redlock_campaign(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                redlock_lease** term) {
  return giving(term, [&] { return election(client, name, or_defaults(options)).campaign(); });
}

redlock_error* redlock_async_campaign(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                      redlock_lease_callback callback, void* user) {
  return guarded([&] { election(client, name, or_defaults(options)).async_campaign(calling(callback, user)); });
}

redlock_error* redlock_find_leader(redlock_client* client, redlock_bytes name, redlock_leader** leader) {
  return giving(leader, [&] { return election(client, name).leader(); });
}

redlock_error* redlock_async_find_leader(redlock_client* client, redlock_bytes name, redlock_leader_callback callback,
                                         void* user) {
  return guarded([&] { election(client, name).async_leader(calling(callback, user)); });
}

redlock_error* redlock_async_watch_leader(redlock_client* client, redlock_bytes name, const redlock_cancel* cancel,
                                          redlock_leader_callback on_change, redlock_done_callback on_done,
                                          void* user) {
  return guarded([&] {
    election(client, name, {.stop = token_of(cancel)})
        .async_watch(calling_with_each(on_change, user), calling(on_done, user));
  });
}
