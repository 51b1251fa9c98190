#pragma once

#include <map>
#include <memory>
#include <memory_resource>

#include "protocol/actions.hpp"
#include "protocol/round.hpp"

namespace redlock::protocol {

class Context;
class Machine;

using Timers = std::pmr::multimap<Instant, Machine*>;

/// One call or one lease, as a state machine.
///
/// A machine has a single input, `advance`, which looks at the time and at what is known, and acts. It is called
/// whenever something that the machine waits for may have happened, and calling it more often does no harm.
class Machine {
 public:
  Machine(Context& context, Id id) : context_(context), id_(id) {}
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() { leave_round(); }

  Id id() const { return id_; }

  virtual void advance() = 0;

  /// The client is closing.
  virtual void close() = 0;

  /// Whether the command of its round may still be sent to a node that did not run it.
  virtual bool may_resend() { return true; }

 protected:
  /// Sends a command, and advances at each reply. Every voter that can be reached is among `to`.
  void start_round(Command command, NodeSet to);
  void leave_round();

  /// Once a quorum has voted without deciding the round: until when the other voters are worth waiting for.
  Instant patience();

  Context& context_;
  std::shared_ptr<Round> round_;

 private:
  friend class Scheduler;

  Id id_;
  bool retired_ = false;
  Instant quorum_voted_at_ = never;
  Instant wake_at_ = never;
  Timers::iterator timer_;  ///< Valid unless `wake_at_` is `never`.
};

}  // namespace redlock::protocol
