#pragma once

#include <map>
#include <memory>
#include <memory_resource>

#include "base/list.hpp"
#include "base/time.hpp"

namespace redlock::core {

class Context;
class Machine;

struct Running;  ///< The scheduler's list of all machines.
struct Timed;    ///< The list of machines with the same wake-up time.

using Timers = std::pmr::map<Instant, List<Machine, Timed>>;

/// One call or one lease, as a state machine. Any thread may construct one, since it knows no engine until it starts.
///
/// Its main input is `advance`, which looks at the time and at what is known, and acts. It is called whenever
/// something that the machine waits for may have happened, and calling it more often does no harm.
class Machine : public Listed<Running>, public Listed<Timed> {
 public:
  virtual ~Machine() = default;

  bool is_running() const { return self_ != nullptr; }

  /// Called once, before the first `advance`.
  virtual void begin() {}
  virtual void advance() = 0;

  /// The client is closing.
  virtual void close() = 0;

 protected:
  virtual void on_retired() {}

  const std::shared_ptr<Machine>& self() const { return self_; }

  Context* context_ = nullptr;  ///< Set while it runs.

 private:
  friend class Scheduler;

  std::shared_ptr<Machine> self_;  ///< A running machine keeps itself alive.
  Timers::iterator timer_;         ///< Valid while `has_timer_`.
  bool has_timer_ = false;
  bool is_due_ = false;
};

}  // namespace redlock::core
