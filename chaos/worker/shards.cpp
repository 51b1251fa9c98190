#include "shards.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <redlock/partitions.hpp>
#include <thread>

#include "history.hpp"
#include "orders.hpp"
#include "teller.hpp"

namespace chaos {
namespace {

using namespace std::chrono_literals;

constexpr int partition_count = 10;  // As in ledger/names.py.

/// Its last payment comes after `ended()`, so every hand-over has a drain to wait for.
void serve_shard(const redlock::Partition& partition) {
  const std::string name = fmt::format("shards/{}", partition.index());
  LeaseRecord held(partition, {"partition", {name}});
  Teller teller;
  bool is_last = false;
  for (int number = 1; !is_last && !partition.lost().stop_requested(); ++number) {
    is_last = partition.ended().stop_requested();
    teller.pay({fmt::format("{}/{}", held.id(), number), name + "/current", name + "/savings", number}, held, "halt");
    held.hold_for(100ms);
  }
}

void share_until_told_to_leave(const redlock::Client& client, std::chrono::milliseconds ttl) {
  std::stop_source leave;
  const std::jthread listener([&] {
    while (is_ordered("share")) {
      std::this_thread::sleep_for(20ms);
    }
    leave.request_stop();
  });
  const redlock::Partitions shards(client, "shards", partition_count,
                                   {.ttl = ttl, .stop_margin = ttl / 4, .stop = leave.get_token()});
  const auto result = shards.run([](redlock::Partition gained) {
    std::thread([partition = std::move(gained)] { serve_shard(partition); }).detach();
  });
  if (!result) {
    // An exception would wait for the listener, and the harness must see this worker end.
    fmt::print(stderr, "{}\n", result.error().message());
    std::abort();
  }
}

}  // namespace

void share_partitions(const redlock::Client& client, std::chrono::milliseconds ttl) {
  for (;; std::this_thread::sleep_for(20ms)) {
    if (is_ordered("share")) {
      share_until_told_to_leave(client, ttl);
    }
  }
}

}  // namespace chaos
