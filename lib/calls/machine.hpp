#pragma once

#include <map>
#include <memory>
#include <memory_resource>

#include "base/list.hpp"
#include "base/time.hpp"

namespace redlock::core {

class Machine;
struct Running;  ///< The tag of the scheduler's list of all machines.
struct Timed;    ///< The tag of a list of machines with the same wake-up time.
using Timers = std::pmr::map<Instant, List<Machine, Timed>>;

/// One call or one lease, as a state machine. Any thread may construct one, so a constructor may store references to
/// the parts of the engine, but must not use them. All else happens on the engine's thread.
///
/// Its main input is `advance`, which looks at its phase, the time and what is known, and acts. It is called whenever
/// something that the machine waits for may have happened, and calling it more often does no harm.
class Machine : public Listed<Running>, public Listed<Timed> {
 public:
  virtual ~Machine() = default;

  bool is_running() const { return self_ != nullptr; }

  /// Called before the first `advance`. A call that is submitted with its error gets neither.
  virtual void begin() {}
  virtual void advance() = 0;

  /// The client is closing.
  virtual void close() = 0;

 protected:
  virtual void on_retired() {}
  const std::shared_ptr<Machine>& self() const { return self_; }

 private:
  friend class Scheduler;
  std::shared_ptr<Machine> self_;  ///< A running machine keeps itself alive.
  Timers::iterator timer_;         ///< Valid while `has_timer_`.
  bool has_timer_ = false;
  bool is_due_ = false;
};

/// A machine's place among those that wait, either for room in the `Window` or for a change in the nodes.
struct WaitingPlace : Listed<WaitingPlace> {
  explicit WaitingPlace(Machine& owner) : machine(owner) {}

  Machine& machine;
  bool waits_for_room = false;
};
using WaitingList = List<WaitingPlace, WaitingPlace>;

}  // namespace redlock::core
