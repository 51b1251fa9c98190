#include "net/fork.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>

namespace redlock::net {
namespace {

using SteadyClock = std::chrono::steady_clock;

// One kind of work, and the forks that wait for it. Both sides poll, since a child could not reset a mutex.
struct Turns {
  const std::chrono::seconds patience;  ///< A fork stops waiting once the latest work is this old.
  std::atomic<SteadyClock::time_point> latest_start{};
  std::atomic<int> workers = 0;
  std::atomic<int> forks = 0;
};

// A look-up that has taken a second is waiting for the network, and holds no lock meanwhile. Reading the system's
// certificates can take longer than that on a busy machine.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the compiler has initialised it.
constinit std::array<Turns, 3> turns{
    {{std::chrono::seconds(1)}, {std::chrono::seconds(10)}, {std::chrono::seconds(1)}}};

constinit std::atomic<bool> may_have_forked = false;
constinit std::atomic<std::uint64_t> ancestors = 0;

Turns& turns_of(ForkDelay::Work work) { return turns[static_cast<std::size_t>(work)]; }

void pause_briefly() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

// The flag is set before the fork, since the host's own handler in the child may run ahead of ours.
void before_fork() {
  may_have_forked = true;
  for (Turns& each : turns) {
    ++each.forks;
    while (each.workers > 0 && SteadyClock::now() < each.latest_start.load() + each.patience) {
      pause_briefly();
    }
  }
}

void after_fork_in_parent() {
  for (Turns& each : turns) {
    --each.forks;
  }
}

void after_fork_in_child() {
  ++ancestors;
  for (Turns& each : turns) {
    each.workers = each.forks = 0;
  }
}

// This uses pthread_once, since a fork during a static variable's first use would leave the child waiting for it.
pid_t watch_for_forks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0) {
      may_have_forked = true;
    }
  });
  return getpid();
}

}  // namespace

ForkDetector::ForkDetector() : process_(watch_for_forks()), ancestors_(ancestors) {}

// The flag spares a process that never forks a system call in every call and every `Lease::valid`.
bool ForkDetector::is_in_child() const { return may_have_forked && (ancestors != ancestors_ || getpid() != process_); }

ForkDelay::ForkDelay(Work work) : work_(work) {
  Turns& own = turns_of(work);
  for (;;) {
    while (own.forks > 0) {
      pause_briefly();
    }
    own.latest_start = SteadyClock::now();
    ++own.workers;
    if (own.forks == 0) {
      return;
    }
    --own.workers;
  }
}

ForkDelay::~ForkDelay() { --turns_of(work_).workers; }

}  // namespace redlock::net
