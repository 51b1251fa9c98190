#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "calls/machine.hpp"

namespace redlock::core {

/// Decides when each machine advances. A wake-up only marks the machine, so no chain of wake-ups can grow the stack.
class Scheduler {
 public:
  explicit Scheduler(const Clock& clock) : clock_(clock) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Makes the machine run, without beginning it.
  void add(std::shared_ptr<Machine> machine);

  /// Adds the machine and begins it. It first advances in the next `run`.
  void start(std::shared_ptr<Machine> machine);

  /// The machine advances no more. It stays alive until the end of the next `run`.
  void retire(Machine& machine);

  std::size_t size() const { return size_; }
  std::vector<std::shared_ptr<Machine>> all() const;

  /// Advances the machine in the next `run`.
  void wake(Machine& machine) {
    if (!std::exchange(machine.is_due_, true)) {
      due_.push_back(&machine);
    }
  }

  /// Sets the machine's one timer. `never` clears it.
  void wake_at(Machine& machine, Instant at);
  Instant next_timer() const { return timers_.empty() ? never : timers_.begin()->first; }

  /// Advances the machine once, at the next `on_nodes_changed`.
  void wake_when_nodes_change(WaitingPlace& place);
  void on_nodes_changed();

  /// Advances every machine that has been woken or whose time has come.
  void run();

 private:
  const Clock& clock_;
  List<Machine, Running> running_;
  std::size_t size_ = 0;
  std::vector<Machine*> due_;
  std::vector<std::shared_ptr<Machine>> retired_;
  WaitingList waiting_for_nodes_;

  /// There is one entry per distinct time, and not per machine. The rounds of a turn share a deadline, and renewals
  /// start on a grid, so a million leases need only some hundred entries.
  std::pmr::unsynchronized_pool_resource memory_;
  Timers timers_{&memory_};
};

}  // namespace redlock::core
