#pragma once

// An adapter runs one contender's callers, and leaves all statistics to the harness:
//
//     ADAPTER SERVERS NAME CALLERS HOLD_US VARIANT OUTPUT
//
// Each caller acquires, holds and releases in a loop, and waits for each answer. With a hold they all queue for NAME.
// Without one each has a name of its own, and a rival tries to take the first grant of caller 0: the adapter fails if
// it can. It creates OUTPUT once it is under way. At SIGTERM it finishes its cycles, and stores them there.

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "adapters/cycle.hpp"

namespace redlock::bench {

using Cycles = std::deque<Cycle>;

struct Job {
  std::vector<std::string> servers;
  std::string name;
  std::size_t callers = 0;
  std::chrono::microseconds hold{};
  std::string variant;
  std::string output;

  bool contended() const { return hold.count() > 0; }
  std::string name_of(std::size_t caller) const { return contended() ? name : name + ":" + std::to_string(caller); }
  void announce_start() const;
};

/// One caller's handle on one name.
class Lock {
 public:
  virtual ~Lock() = default;
  virtual bool acquire() = 0;
  virtual bool try_acquire() = 0;
  virtual bool release() = 0;
};

/// Runs each caller on a thread of its own until SIGTERM.
Cycles run_threads(const Job& job, const std::function<std::unique_ptr<Lock>(const std::string& name)>& open);

/// Ends the process if a rival was not refused.
void require_exclusion(bool refused);

void wait_for_sigterm();

/// A descriptor that becomes readable at SIGTERM.
int watch_sigterm();

/// The whole of an adapter's `main`.
int adapt(int argc, char** argv, Cycles (*run)(const Job&));

std::vector<std::string> split_list(const std::string& text);

}  // namespace redlock::bench
