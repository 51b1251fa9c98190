// Usage: bench_transfers [SECONDS]
//
// How long a transfer waits for three hot names, and a caller for one of them. Each name has two callers, and each
// caller has a client of its own, holds for 20 ms and waits for up to 2 s.
//
//   cmake --preset bench && cmake --build build/bench --target bench_transfers && build/bench/bench/bench_transfers 30

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "support/nodes.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Millis = std::chrono::duration<double, std::milli>;
using Names = std::vector<std::string>;

struct Waits {
  std::vector<Millis> times;
  std::size_t failures = 0;
};

Waits keep_taking(const redlock::Client& client, const Names& names, Clock::time_point until) {
  Waits waits;
  for (Clock::time_point asked = Clock::now(); asked < until; asked = Clock::now()) {
    const redlock::Result<redlock::Lease> lease = client.acquire_all(names, {.wait = 2s});
    waits.times.emplace_back(Clock::now() - asked);
    if (lease) {
      std::this_thread::sleep_for(20ms);
    } else {
      ++waits.failures;
    }
  }
  return waits;
}

void print(const std::string& label, Waits waits) {
  std::ranges::sort(waits.times);
  const auto percentile = [&](std::size_t rank) { return waits.times.at(waits.times.size() * rank / 100).count(); };
  fmt::print("{:<26}{:>6} waits, {} failed, p50 {:.1f} ms, p99 {:.1f} ms\n", label, waits.times.size(), waits.failures,
             percentile(50), percentile(99));
}

void measure(const redlock::support::Nodes& nodes, bool with_transfers, std::chrono::seconds length) {
  const Names all{"a", "b", "c"};
  const Clock::time_point until = Clock::now() + length;
  std::vector<std::future<Waits>> callers;
  callers.reserve(2 * all.size());
  for (std::size_t caller = 0; caller < 2 * all.size(); ++caller) {
    callers.push_back(
        std::async(std::launch::async, keep_taking, nodes.open(), Names{all[caller % all.size()]}, until));
  }
  if (with_transfers) {
    print("the transfer", keep_taking(nodes.open(), all, until));
  }
  Waits single;
  for (std::future<Waits>& caller : callers) {
    const Waits its = caller.get();
    single.times.insert(single.times.end(), its.times.begin(), its.times.end());
    single.failures += its.failures;
  }
  print(with_transfers ? "one name, beside it" : "one name, with no transfer", single);
}

}  // namespace

int main(int argc, char** argv) try {
  const auto length = redlock::parse_duration(argc > 1 ? argv[1] : "30");
  if (!length || *length < 1s) {
    std::cerr << "usage: bench_transfers [SECONDS], of which there must be at least 1\n";
    return 2;
  }
  const redlock::support::Nodes nodes(5);
  for (const bool with_transfers : {false, true}) {
    measure(nodes, with_transfers, std::chrono::ceil<std::chrono::seconds>(*length));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
