#pragma once

#include <memory>

#include "calls/machine.hpp"
#include "group/round.hpp"
#include "redlock/export.hpp"

namespace redlock::core {

struct Waiting;  ///< A list of senders that wait for room in the windows, or for a change in the nodes.

/// A machine that talks to the nodes.
class REDLOCK_INTERNAL_API Sender : public Machine, public Listed<Waiting> {
 public:
  /// A node has answered a round that this machine owns. A yes that is part of an `Agreement` does not come here.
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

  std::shared_ptr<Round> round_;

 private:
  friend class Scheduler;
  friend class Window;

  void on_retired() final;

  bool waits_for_room_ = false;
};

}  // namespace redlock::core
