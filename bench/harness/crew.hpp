#pragma once

#include <deque>
#include <string>
#include <vector>

#include "adapters/cycle.hpp"
#include "harness/catalogue.hpp"
#include "support/process.hpp"
#include "support/temp_dir.hpp"

namespace redlock::bench {

/// The adapter processes of one measurement. Whatever goes wrong in them throws, with what they printed.
class Crew {
 public:
  /// Returns once all callers are under way.
  Crew(const Workload& workload, const Contender& contender, const std::string& servers);

  std::vector<pid_t> processes() const;

  /// Stops the callers, and returns all their cycles. Each caller has a number of its own.
  std::vector<Cycle> finish();

 private:
  std::string output_of(std::size_t process) const;
  [[noreturn]] void fail(std::size_t process, const std::string& what) const;

  support::TempDir dir_;
  std::deque<support::Process> processes_;
  int callers_each_ = 0;
};

}  // namespace redlock::bench
