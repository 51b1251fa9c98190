#pragma once

// A worker's history is its standard output: one JSON object a line, which ledger/history.py reads.

#include <chrono>
#include <functional>
#include <redlock/election.hpp>
#include <redlock/lease.hpp>
#include <redlock/partitions.hpp>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace chaos {

/// CLOCK_MONOTONIC, which all processes and containers on one kernel share.
std::chrono::microseconds now();

/// Writes a line at once, so that it survives a kill. `fields` are further members of the object.
void record(std::string_view event, std::string_view fields, std::chrono::microseconds at = now());

struct Request {
  /// "exclusive", "multiple", "shared", "permit", "leader", "partition", "hot-transfer" or "deposit".
  std::string_view kind;
  std::vector<std::string> names;
  int permits = 1;
  std::chrono::microseconds asked = now();
};

/// Records one lease, from its grant until this object is destroyed, which must come before the release.
class LeaseRecord {
 public:
  LeaseRecord(const redlock::Lease& lease, const Request& request);
  LeaseRecord(const redlock::Term& term, const Request& request);
  LeaseRecord(const redlock::Partition& partition, const Request& request);
  LeaseRecord(const LeaseRecord&) = delete;
  LeaseRecord& operator=(const LeaseRecord&) = delete;
  ~LeaseRecord();

  /// Unique in the run.
  const std::string& id() const { return id_; }

  const std::vector<std::string>& names() const { return names_; }
  std::int64_t fence() const { return fence_; }

  void note(std::string_view event) const;
  void note_outcome(std::string_view outcome, std::string_view order_id) const;

  /// Waits while the condition is true, and meanwhile records how far renewals carry the lease.
  void hold_while(const std::function<bool()>& condition);
  void hold_for(std::chrono::milliseconds time);

 private:
  using Remaining = std::function<std::chrono::microseconds()>;

  LeaseRecord(const Request& request, const std::string& token, std::int64_t fence, const std::stop_token& lost,
              Remaining remaining);

  Remaining remaining_;
  std::string id_;
  std::vector<std::string> names_;
  std::int64_t fence_;
  std::chrono::microseconds valid_until_{};
  std::stop_callback<std::function<void()>> on_loss_;
};

}  // namespace chaos
