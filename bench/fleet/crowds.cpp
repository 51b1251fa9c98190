// Crowds of waiters, of watchers, and of callers that overload the nodes.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "fleet/fleet.hpp"
#include "redlock/inspect.hpp"

namespace redlock::bench {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> names_of(int count) {
  std::vector<std::string> names(static_cast<std::size_t>(count));
  std::ranges::generate(names, [number = 0]() mutable { return "hot" + std::to_string(number++); });
  return names;
}

struct Kind {
  const char* label;
  int names = 1;
  int permits = 0;
  bool is_shared = false;

  Result<Lease> hold(const Client& client) const {
    const LockOptions options{.ttl = 3s, .wait = 5s};
    return permits > 0 ? client.acquire_permits("hot0", permits, permits, options)
                       : client.acquire_all(names_of(names), options);
  }

  /// The lease is released as soon as it is granted.
  void wait(const Client& client, Counts& counts) const {
    const LockOptions options{.wait = forever};
    auto count = [&counts](const Result<Lease>& outcome) { counts.add(outcome); };
    if (permits > 0) {
      client.async_acquire_permit("hot0", permits, options, count);
    } else if (is_shared) {
      client.async_acquire_shared("hot0", options, count);
    } else {
      client.async_acquire_all(names_of(names), options, count);
    }
  }
};

// The CPU is what the waiters add for each node, as a share of a core.
void measure_queue(std::size_t nodes, const Kind& kind, int size) {
  Group group(nodes);
  Crowd crowd(group.options(), size, [&](const Client& client, Counts& counts) { kind.wait(client, counts); });
  const Client bystander = support::open_ready(group.options());
  std::vector<Lease> leases;
  while (leases.size() < 100) {
    leases.push_back(bystander.acquire("other" + std::to_string(leases.size()), {.ttl = 3s, .wait = 5s}).value());
  }
  Lease held = kind.hold(support::open_ready(group.options())).value();
  const NodeWork alone = group.rate_over(2s);

  crowd.start();
  std::this_thread::sleep_for(4s);
  const NodeWork waiting = group.rate_over(8s);
  const bool was_held = held.valid();
  if (const Result<void> released = held.release(); !released) {
    fmt::print(stderr, "warning: the holder's release failed: {}\n", released.error().message());
  }
  const Counts& counts = crowd.counts();
  const Seconds drain = wait_until([&] { return counts.granted + counts.failed + counts.overloaded == size; });
  const auto lost = std::ranges::count(leases, false, &Lease::valid) + (was_held ? 0 : 1);
  const double added = waiting.cpu_seconds - alone.cpu_seconds;
  if (counts.granted != size) {
    throw std::runtime_error("a waiter has failed");
  }
  fmt::print("| {} | {} | {} | {:.1f}% | {:.1f} | {:.2f} s | {} |\n", kind.label, size, nodes, 100 * added,
             (waiting.commands - alone.commands) / size, drain.count(), lost);
}

// Takes one name for 4 ms at a time, until the process ends.
void contend(const Client& client, Counts& counts) {
  std::thread([client, &counts] {
    for (;;) {
      const Result<Lease> lease = client.acquire("hot", {.wait = forever});
      counts.add(lease);
      std::this_thread::sleep_for(4ms);
    }
  }).detach();
}

double rate_of_grants(std::size_t nodes, int watchers, int permits) {
  const Group group(nodes);
  Crowd contenders(group.options(), 4, contend);
  Crowd audience(group.options(), watchers, [=](const Client& client, Counts& /*counts*/) {
    async_watch_lock(client, "hot", permits, {}, [](const LockReport& /*report*/) {}, {});
  });
  contenders.start();
  audience.start();
  std::this_thread::sleep_for(4s);
  const std::int64_t before = contenders.counts().granted;
  std::this_thread::sleep_for(4s);
  return static_cast<double>(contenders.counts().granted - before) / 4;
}

/// Each caller tries a fenced lock on a name of its own again and again. After an error it pauses for up to five
/// seconds.
class Callers {
 public:
  static constexpr int count = 2000;

  Callers(const Client& client, Counts& counts, std::string id)
      : client_(client), counts_(counts), id_(std::move(id)) {}

  [[noreturn]] void run() {
    constexpr int groups = 50;
    for (int group = 0;; group = (group + 1) % groups) {
      for (int caller = group; caller < count; caller += groups) {
        if (!is_calling_.at(static_cast<std::size_t>(caller)).exchange(true)) {
          call(caller);
        }
      }
      // The first round is quick, so that all start within a second.
      std::this_thread::sleep_for(++rounds_ <= groups ? 20ms : 100ms);
    }
  }

 private:
  void call(int caller) {
    client_.async_acquire(fmt::format("{}:{}", id_, caller), {.fenced = true}, [this, caller](Result<Lease> outcome) {
      counts_.add(outcome);
      if (outcome) {
        outcome->async_release({});
        call(caller);
      } else {
        is_calling_.at(static_cast<std::size_t>(caller)) = false;
      }
    });
  }

  Client client_;
  Counts& counts_;
  std::string id_;
  std::array<std::atomic<bool>, count> is_calling_{};
  int rounds_ = 0;
};

}  // namespace

// Every node does the same work. So the largest fleet gets one node, which then has a core to itself even on a small
// machine, as it would in real use.
void measure_waiters(std::size_t nodes) {
  constexpr std::array kinds{Kind{.label = "Exclusive"}, Kind{.label = "Shared", .is_shared = true},
                             Kind{.label = "1 of 1,000 permits", .permits = 1000},
                             Kind{.label = "2 names", .names = 2}};
  fmt::print(
      "| Kind | Clients | Nodes | A node's CPU | Commands/s each | Drained in | Leases lost |\n"
      "|---|--:|--:|--:|--:|--:|--:|\n");
  for (const Kind& kind : kinds) {
    for (const int size : {100, 1000, 3000}) {
      measure_queue(1, kind, size);
    }
    measure_queue(nodes, kind, 1000);
  }
  measure_queue(nodes, {.label = "1,000 names", .names = 1000}, 50);
}

void measure_watchers(std::size_t nodes) {
  constexpr int pairs = 3;
  fmt::print("| 300 watchers of | Grants/s without | With | Lost |\n|---|--:|--:|--:|\n");
  for (const auto& [label, permits] : {std::pair{"the lock", 0}, {"the lock and 1,000 permits", 1000}}) {
    double without = 0;
    double with = 0;
    for (int pair = 0; pair < pairs; ++pair) {
      without += rate_of_grants(nodes, 0, permits) / pairs;
      with += rate_of_grants(nodes, 300, permits) / pairs;
    }
    fmt::print("| {} | {:.0f} | {:.0f} | {:.1f}% |\n", label, without, with, 100 * (1 - (with / without)));
  }
}

// Each client has a process of its own. In a shared one, a thread that waits for a core while it holds one of malloc's
// locks stops the I/O threads of other clients, for up to two seconds.
void measure_overload(std::size_t nodes) {
  constexpr int clients = 80;
  const Group group(nodes);
  const auto overload = [](const Client& client, Counts& counts) {
    const std::string id = std::to_string(getpid());
    const auto lease = std::make_shared<Lease>(client.acquire("held" + id, {.ttl = 3s, .wait = 5s}).value());
    std::thread([=, &counts] {
      const std::stop_callback on_lost(lease->lost(), [&] { ++counts.lost; });
      wait_until([&] { return counts.ready == clients; });
      Callers(client, counts, id).run();
    }).detach();
  };
  Crowd crowd(group.options(), clients, overload, 1);
  crowd.start();
  std::this_thread::sleep_for(15s);
  const Counts& counts = crowd.counts();
  fmt::print(
      "| 80 clients with 2,000 callers each, for 15 s | Granted | `overloaded` | Other errors | Leases lost |\n"
      "|---|--:|--:|--:|--:|\n| Calls | {} | {} | {} | {} |\n",
      counts.granted.load(), counts.overloaded.load(), counts.failed.load(), counts.lost.load());
}

}  // namespace redlock::bench
