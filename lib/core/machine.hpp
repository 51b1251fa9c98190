#pragma once

#include <map>
#include <memory>
#include <memory_resource>

#include "core/list.hpp"
#include "core/round.hpp"

namespace redlock::core {

class Context;
class Machine;

// The three kinds of list that a machine can be in.
struct Running;  ///< The scheduler's list of all machines.
struct Timed;    ///< The list of machines with the same wake-up time.
struct Waiting;  ///< A list of machines that wait for room in the windows, or for a change in the nodes.

using Timers = std::pmr::map<Instant, List<Machine, Timed>>;

/// One call or one lease, as a state machine. Any thread may construct one, since it knows no engine until it starts.
///
/// Its main input is `advance`, which looks at the time and at what is known, and acts. It is called whenever
/// something that the machine waits for may have happened, and calling it more often does no harm.
class Machine : public Listed<Running>, public Listed<Timed>, public Listed<Waiting> {
 public:
  virtual ~Machine() = default;

  bool is_running() const { return self_ != nullptr; }

  /// Called once, before the first `advance`.
  virtual void begin() {}
  virtual void advance() = 0;

  /// The client is closing.
  virtual void close() = 0;

  /// A node has answered a round that this machine owns.
  virtual void on_reply(Round& round, Node node, Reply&& reply);

  /// A node has published the ticket with this machine's number.
  virtual void on_notice(Node /*node*/) {}

  /// Whether the command of its round may still be sent to a node that did not run it.
  virtual bool may_resend() { return true; }

 protected:
  /// Sends a command, and advances at its replies. Every voter that gets it is among `to`.
  void start_round(Command command, NodeSet to);
  void leave_round();

  /// Once a quorum has voted without deciding the round: until when the other voters are worth waiting for.
  Instant wait_for_others_until();

  const std::shared_ptr<Machine>& self() const { return self_; }

  Context* context_ = nullptr;  ///< Set while it runs.
  std::shared_ptr<Round> round_;

 private:
  friend class Scheduler;
  friend class Window;

  std::shared_ptr<Machine> self_;  ///< A running machine keeps itself alive.
  Timers::iterator timer_;         ///< Valid while `has_timer_`.
  bool has_timer_ = false;
  bool is_due_ = false;
  bool waits_for_room_ = false;
};

}  // namespace redlock::core
