#pragma once

#include <deque>
#include <string>
#include <vector>

#include "adapters/allocation_count.hpp"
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

  /// So far, in all processes. It stays zero if the adapter does not count them.
  std::uint64_t allocations() const { return allocations_->load(); }

  /// Stops the callers, and returns all their cycles. Each caller has a number of its own.
  std::vector<Cycle> finish();

 private:
  std::string output_of(std::size_t process) const;
  [[noreturn]] void fail(std::size_t process, const std::string& what) const;

  support::TempDir dir_;
  std::string allocations_file_ = dir_.path() + "/allocations";
  std::unique_ptr<AllocationCount, Unmap> allocations_ = map_allocation_count(allocations_file_.c_str());
  std::deque<support::Process> processes_;
  int callers_each_ = 0;
};

}  // namespace redlock::bench
