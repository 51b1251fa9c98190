// A client that holds renewed leases while it makes many calls at once, each on a name of its own.
//
//   chaos_burst PREFIX HELD CALLS PERMITS
//
// The calls ask for locks if PERMITS is 0, and else for one of that many permits. It prints what came of them as one
// line of JSON, and then waits to be killed, as every service does.

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <iostream>
#include <map>
#include <mutex>
#include <redlock/redlock.hpp>
#include <thread>

#include "checked.hpp"

namespace chaos {
namespace {

using namespace std::chrono_literals;

/// Counts how the calls ended.
class Endings {
 public:
  void add(const redlock::Result<redlock::Lease>& lease) {
    const std::scoped_lock lock(mutex_);
    ++counts_[lease ? "granted" : to_string(lease.error().code())];
    ++total_;
    changed_.notify_one();
  }

  std::map<std::string, int> wait_for(int calls) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return total_ >= calls; });
    return counts_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, int> counts_;
  int total_ = 0;
};

void run(const std::string& prefix, int held, int calls, int permits) {
  Endings endings;
  const redlock::Options options = checked(redlock::Options::from_env());
  const redlock::Client client = checked(redlock::Client::open(options));
  const auto ttl = options.max_ttl;

  std::vector<redlock::Lease> leases;
  while (std::ssize(leases) < held) {
    const std::string name = fmt::format("{}:held:{}", prefix, leases.size());
    leases.push_back(checked(client.acquire(name, {.ttl = ttl, .wait = 60s})));
  }

  const auto start = std::chrono::steady_clock::now();
  const auto count_and_drop = [&](const redlock::Result<redlock::Lease>& lease) { endings.add(lease); };
  for (int call = 0; call < calls; ++call) {
    const std::string name = fmt::format("{}:call:{}", prefix, call);
    if (permits == 0) {
      client.async_acquire(name, {.ttl = ttl}, count_and_drop);
    } else {
      client.async_acquire_permit(name, permits, {.ttl = ttl}, count_and_drop);
    }
  }
  const auto counts = endings.wait_for(calls);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  // A lease that is valid a whole ttl later has been renewed since the burst.
  std::this_thread::sleep_for(ttl);
  const auto lost = held - std::ranges::count_if(leases, &redlock::Lease::valid);
  std::cout << fmt::format(R"({{"lost":{},"seconds":{},"endings":{}}})", lost, took.count(), counts) << '\n'
            << std::flush;
}

}  // namespace
}  // namespace chaos

int main(int argc, char** argv) try {
  if (argc != 5) {
    throw std::runtime_error("usage: chaos_burst PREFIX HELD CALLS PERMITS");
  }
  chaos::run(argv[1], std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]));
  pause();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
