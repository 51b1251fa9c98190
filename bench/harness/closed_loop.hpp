#pragma once

#include "harness/crew.hpp"
#include "harness/entrant.hpp"
#include "harness/ledger.hpp"
#include "harness/stage.hpp"

namespace redlock::bench {

/// Callers that wait for each answer. A measurement is one slice: a ramp that is discarded, and then a window.
class ClosedLoop final : public Entrant {
 public:
  /// Returns once the contender is warm.
  ClosedLoop(const Workload& workload, const Contender& contender, const Settings& settings);

  Figures measure() override { return slice(slice_seconds_); }
  std::vector<pid_t> processes() const override;

  Figures slice(double seconds);
  Stage& stage() { return stage_; }
  Crew& crew() { return crew_; }

 private:
  Ledger play_until(std::int64_t end);

  Workload workload_;
  double slice_seconds_;
  Stage stage_;
  Crew crew_;
  double cycle_seconds_ = 0;  ///< How long it takes until every caller has had a grant.
  std::size_t unreported_failures_ = 0;
};

}  // namespace redlock::bench
