// Measures what idle clients cost a node that has many healthy leases. See scripts/bench-bystanders.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "redlock/redlock.hpp"
#include "support/redis_server.hpp"

namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr int lease_count = 10'000;
constexpr int bystander_count = 100;

// A whole number of health checks, and of renewals for any ttl that divides a minute.
constexpr std::chrono::seconds window = 20s;

enum class Bystanders { none, that_have_locked, that_never_lock };

void print_warning(redlock::LogLevel level, std::string_view text) {
  if (level >= redlock::LogLevel::warning) {
    fmt::print(stderr, "{}\n", text);
  }
}

// The tests' helper of this name is compiled against today's headers, which do not fit an earlier release's library.
redlock::Client open_ready(const redlock::Options& options) {
  const redlock::Client client = redlock::Client::open(options).value();
  if (const redlock::Result<void> ready = client.wait_ready(60s); !ready) {
    throw std::runtime_error(ready.error().message());
  }
  return client;
}

/// One node with the guard on, the client that holds its leases, and its bystanders.
class Group {
 public:
  Group(milliseconds ttl, Bystanders bystanders) {
    node_.stamp_long_ago();
    const redlock::Options options{.nodes = {node_.address()}, .on_log = print_warning};
    const redlock::Client holder = open_ready(options);
    for (int name = 0; name < lease_count; ++name) {
      leases_.push_back(holder.acquire("order:" + std::to_string(name), {.ttl = ttl, .wait = 10s}).value());
    }
    while (bystanders != Bystanders::none && std::ssize(clients_) < bystander_count) {
      const redlock::Client& client = clients_.emplace_back(open_ready(options));
      if (bystanders == Bystanders::that_have_locked) {
        const redlock::Lease released_at_once = client.acquire("once", {.wait = 10s}).value();
      }
      // Real clients start at different times, so their health checks share no wake-up of the node.
      std::this_thread::sleep_for(20ms);
    }
  }

  std::chrono::nanoseconds cpu_time() {
    std::int64_t nanoseconds = 0;
    std::ifstream(fmt::format("/proc/{}/schedstat", node_.process().pid())) >> nanoseconds;
    return std::chrono::nanoseconds(nanoseconds);
  }

  bool holds_all() const { return std::ranges::all_of(leases_, &redlock::Lease::valid); }

 private:
  redlock::support::RedisServer node_;
  std::vector<redlock::Lease> leases_;
  std::vector<redlock::Client> clients_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::span words(argv, static_cast<std::size_t>(argc));
  const milliseconds ttl = redlock::parse_duration(words.size() > 1 ? words[1] : "30s").value();
  const int windows = words.size() > 2 ? std::stoi(words[2]) : 3;
  std::array groups{Group(ttl, Bystanders::none), Group(ttl, Bystanders::that_have_locked),
                    Group(ttl, Bystanders::that_never_lock)};
  // The first renewals come early, to spread out.
  std::this_thread::sleep_for(ttl / 3);

  std::array<double, groups.size()> shares{};
  const auto add_times = [&](double sign) {
    for (std::size_t group = 0; group < groups.size(); ++group) {
      shares.at(group) += sign * 100.0 * groups.at(group).cpu_time() / (windows * window);
    }
  };
  add_times(-1);
  std::this_thread::sleep_for(windows * window);
  add_times(1);
  if (!std::ranges::all_of(groups, &Group::holds_all)) {
    throw std::runtime_error("a lease was lost, so the machine is too busy to measure on");
  }
  fmt::print("leases {:.3f}%, bystanders that have locked {:.3f}%, that never lock {:.3f}%\n", shares[0],
             shares[1] - shares[0], shares[2] - shares[0]);
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
