#pragma once

// An adapter runs one contender's callers, and leaves all statistics to the harness:
//
//     ADAPTER SERVERS NAME CALLERS HOLD_US VARIANT CHANNEL
//
// CHANNEL is the descriptor of a `Channel`. The adapter sends an empty report once it is ready. It then plays each
// `Turn` that it receives and reports its cycles, and does nothing between turns.
//
// In a cycle a caller acquires, holds and releases, and waits for each answer. With a hold all callers queue for NAME.
// Without one each has a name of its own, and a rival first tries to take a grant of caller 0: the adapter fails if it
// can.

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "adapters/channel.hpp"
#include "adapters/cycle.hpp"

namespace redlock::bench {

struct Job {
  std::vector<std::string> servers{};
  std::string name{};
  std::size_t callers = 0;
  std::chrono::microseconds hold{};
  std::string variant{};
  Channel channel{-1};

  bool contended() const { return hold.count() > 0; }
  std::string name_of(std::size_t caller) const { return contended() ? name : name + ":" + std::to_string(caller); }

  /// Says that the adapter is ready, and calls `play` for each turn until the harness has gone. `play` must report.
  void serve(const std::function<void(const Turn&)>& play) const;
};

/// One caller's handle on one name.
class Lock {
 public:
  virtual ~Lock() = default;
  virtual bool acquire() = 0;
  virtual bool try_acquire() = 0;
  virtual bool release() = 0;
};

/// Serves the job with a thread for each caller.
void run_threads(const Job& job, const std::function<std::unique_ptr<Lock>(const std::string& name)>& open);

/// Ends the process if a rival was not refused.
void require_exclusion(bool refused);

/// The whole of an adapter's `main`.
int adapt(int argc, char** argv, void (*run)(const Job&));

std::vector<std::string> split_list(const std::string& text, char separator = ',');
std::string join_list(const std::vector<std::string>& words);

}  // namespace redlock::bench
