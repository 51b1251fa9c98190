// The C functions for partitions.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "api/access.hpp"
#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "c/queue.hpp"

using namespace redlock;
using namespace redlock::c;

namespace {

Partitions partitions(redlock_client* client, redlock_bytes name, int count, LockOptions options = {}) {
  return {value_of(client), std::string(bytes_in(name, "name")), count, std::move(options)};
}

Result<std::shared_ptr<LossListeners>> end_listeners_of(redlock_partition* partition) {
  return refuse_if_inherited(given(partition, "partition").lease.value).map([&] { return partition->end_listeners; });
}

}  // namespace

// A forked child leaks an inherited partition, whose stop callbacks may have been running on one of the parent's
// threads.
void redlock_partition_free(redlock_partition* partition) {
  if (partition && !detail::Access::is_inherited(partition->lease.value)) {
    delete partition;
  }
}

redlock_error* redlock_run_partitions(redlock_client* client, redlock_bytes name, int count,
                                      const redlock_lock_options* options, redlock_partition_callback on_gain,
                                      void* user) {
  return guarded(
      [&] { return partitions(client, name, count, or_defaults(options)).run(calling_with_each(on_gain, user)); });
}

redlock_error* redlock_async_run_partitions(redlock_client* client, redlock_bytes name, int count,
                                            const redlock_lock_options* options, redlock_partition_callback on_gain,
                                            redlock_done_callback on_done, void* user) {
  return guarded([&] {
    partitions(client, name, count, or_defaults(options))
        .async_run(calling_with_each(on_gain, user), calling(on_done, user));
  });
}

int redlock_partition_index(const redlock_partition* partition) { return partition ? partition->signals.index() : -1; }

int64_t redlock_partition_fence(const redlock_partition* partition) {
  return partition ? partition->lease.value.fence().value_or(0) : 0;
}

bool redlock_partition_valid(const redlock_partition* partition) {
  return partition != nullptr && partition->lease.value.valid() && !partition->signals.ended().stop_requested();
}

redlock_lease* redlock_partition_lease(redlock_partition* partition) { return partition ? &partition->lease : nullptr; }

redlock_error* redlock_partition_on_ended(redlock_partition* partition, redlock_loss_callback callback, void* user) {
  return guarded([&] {
    return end_listeners_of(partition).map([&](const std::shared_ptr<LossListeners>& listeners) {
      listeners->set_callback(partition->signals.ended(),
                              [callback = &given(callback, "the callback"), user] { callback(user); });
    });
  });
}

redlock_error* redlock_partition_ended_fd(redlock_partition* partition, int* fd) {
  return giving_descriptor(fd, [&] {
    return end_listeners_of(partition).map(
        [&](const auto& listeners) { return listeners->descriptor(partition->signals.ended()); });
  });
}

redlock_error* redlock_queue_follow_partition(redlock_queue* queue, redlock_partition* partition) {
  return guarded([&] {
    return end_listeners_of(partition).and_then([&](const auto& /*listeners*/) {
      return given(queue, "queue").post_at(partition->signals.ended(), REDLOCK_COMPLETION_END);
    });
  });
}

redlock_error* redlock_find_owners(redlock_client* client, redlock_bytes name, int count, redlock_owners** owners) {
  return giving(owners, [&] { return partitions(client, name, count).owners(); });
}

redlock_error* redlock_async_find_owners(redlock_client* client, redlock_bytes name, int count,
                                         redlock_owners_callback callback, void* user) {
  return guarded([&] { partitions(client, name, count).async_owners(calling(callback, user)); });
}

redlock_error* redlock_async_watch_owners(redlock_client* client, redlock_bytes name, int count,
                                          const redlock_cancel* cancel, redlock_owners_callback on_change,
                                          redlock_done_callback on_done, void* user) {
  return guarded([&] {
    partitions(client, name, count, {.stop = token_of(cancel)})
        .async_watch(calling_with_each(on_change, user), calling(on_done, user));
  });
}
