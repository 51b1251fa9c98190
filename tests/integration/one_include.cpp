// This file only has to compile, which it must do without exceptions. It uses a name from each header that
// <redlock/redlock.hpp> stands for.

#include <redlock/redlock.hpp>

namespace redlock::support {
namespace {

[[maybe_unused]] bool is_free(const Client& client) {
  const Result<LockReport> report = inspect(client, "order");
  return report && report->state == LockState::free;
}

[[maybe_unused]] Awaitable<Lease> lock_later(const Client& client) { return co_acquire(client, "order"); }

static_assert(sizeof(Election) + sizeof(Mutex) + sizeof(Partitions) + sizeof(Stats) + sizeof(Event) > 0);

}  // namespace
}  // namespace redlock::support
