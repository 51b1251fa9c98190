// Workers that share partitions: how soon their shares are even after each change, and what they cost the nodes.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "fleet/fleet.hpp"
#include "support/partition_worker.hpp"

namespace redlock::bench {
namespace {

using namespace std::chrono_literals;

/// Workers in this process, each with a client of its own.
class Workers {
 public:
  explicit Workers(int count) : count_(count) {}

  static std::unique_ptr<support::PartitionWorker> start(const Client& client, int count) {
    return std::make_unique<support::PartitionWorker>(client, "symbols", count, LockOptions{.ttl = 5s});
  }

  void add(const Client& client) { running_.push_back(start(client, count_)); }

  void stop_oldest() {
    gains_of_stopped_ += running_.front()->gains();
    running_.pop_front();
  }

  /// Waits until their shares are even, and they have all the partitions but for the share of any in another process.
  void await_balance(std::size_t elsewhere = 0) const {
    const auto count = static_cast<std::size_t>(count_);
    const std::size_t least = count / (running_.size() + elsewhere);
    wait_until([&] {
      std::size_t total = least * elsewhere;
      for (const auto& worker : running_) {
        const std::size_t share = worker->size();
        if (share != least && share != least + 1) {
          return false;
        }
        total += share;
      }
      return total == count;
    });
  }

  int gains() const {
    int sum = gains_of_stopped_;
    for (const auto& worker : running_) {
      sum += worker->gains();
    }
    return sum;
  }

 private:
  int count_;
  std::list<std::unique_ptr<support::PartitionWorker>> running_;
  int gains_of_stopped_ = 0;
};

void measure_sharing(std::size_t nodes, int count, int size) {
  Group group(nodes);
  std::optional<Crowd> victim(std::in_place, group.options(), 1, [count](const Client& client, Counts& /*counts*/) {
    static const auto worker = Workers::start(client, count);
  });
  std::vector<Client> clients;
  while (std::ssize(clients) <= size) {
    clients.push_back(support::open_ready(group.options()));
  }

  // The rest after each change lets late moves be counted.
  Workers workers(count);
  const auto change = [&](const std::function<void()>& make) {
    const int before = workers.gains();
    const auto start = std::chrono::steady_clock::now();
    make();
    workers.await_balance();
    const Seconds taken = std::chrono::steady_clock::now() - start;
    std::this_thread::sleep_for(3s);
    return fmt::format("{:.2f} s, {}", taken.count(), workers.gains() - before);
  };
  const std::string started = change(
      [&] { std::for_each(clients.begin(), clients.end() - 1, [&](const Client& client) { workers.add(client); }); });
  const NodeWork resting = group.rate_over(5s);
  const std::string joined = change([&] { workers.add(clients.back()); });
  const std::string left = change([&] { workers.stop_oldest(); });

  victim->start();
  workers.await_balance(1);
  std::this_thread::sleep_for(3s);
  const std::string died = change([&] { victim.reset(); });

  // The outage outlasts every lease.
  for (std::size_t node = 0; node < nodes; ++node) {
    group[node].freeze();
  }
  std::this_thread::sleep_for(6s);
  const std::string recovered = change([&] {
    for (std::size_t node = 0; node < nodes; ++node) {
      group[node].thaw();
    }
  });
  fmt::print("| {} | {} | {} | {} | {} | {} | {} | {:.1f}% |\n", count, size, started, joined, left, died, recovered,
             100 * resting.cpu_seconds);
}

}  // namespace

void measure_partitions(std::size_t nodes) {
  fmt::print(
      "| Partitions | Workers | All start | One more joins | One leaves | One is killed | An outage ends | A node's "
      "CPU at rest |\n");
  fmt::print("|--:|--:|--:|--:|--:|--:|--:|--:|\n");
  for (const auto& [count, size] : {std::pair{64, 3}, {1000, 50}, {1000, 100}}) {
    measure_sharing(nodes, count, size);
  }
}

}  // namespace redlock::bench
