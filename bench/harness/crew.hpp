#pragma once

#include <deque>
#include <string>
#include <vector>

#include "adapters/channel.hpp"
#include "harness/catalogue.hpp"
#include "support/process.hpp"
#include "support/temp_dir.hpp"

namespace redlock::bench {

/// The adapter processes of one contender. Whatever goes wrong in them throws, with what they printed.
class Crew {
 public:
  /// Returns once all are ready.
  Crew(const Workload& workload, const Contender& contender, const std::string& servers);

  std::vector<pid_t> processes() const;

  void begin(const Turn& turn) const;

  /// Waits for the end of the turn, and returns its cycles. Each caller has a number of its own.
  Cycles collect();

 private:
  [[noreturn]] void fail(std::size_t process);

  support::TempDir dir_;
  std::vector<Channel> channels_;
  std::deque<support::Process> processes_;
  int callers_each_ = 0;
};

}  // namespace redlock::bench
