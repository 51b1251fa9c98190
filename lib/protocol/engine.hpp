#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/actions.hpp"
#include "protocol/config.hpp"
#include "protocol/entropy.hpp"
#include "protocol/messages.hpp"
#include "protocol/request.hpp"
#include "redlock/stats.hpp"

namespace redlock::protocol {

class Context;

/// The whole protocol of one client. Timestamped events go in; batches, actions and a deadline come out. It has no
/// socket, clock or thread, and is not thread-safe.
///
/// After any number of events: send `take_batches()`, carry out `take_actions()`, and call `on_time` at
/// `next_deadline()`.
class Engine {
 public:
  /// Every node starts out as connecting.
  Engine(Config config, Entropy entropy, Instant now);
  ~Engine();

  // Calls. `acquire` ends in one `Granted` or `Refused`. The others that take a `call` end in one `Finished`.

  void acquire(Id call, Request request, Instant now);
  void extend(Id call, Id lease, Millis ttl, Instant now);
  /// Every lease needs a release, a lost one too.
  void release(Id call, Id lease, Instant now);
  void wait_ready(Id call, Millis timeout, Instant now);
  /// Ends all calls and leases, and finishes once the nodes have had their clean-ups. No call may follow.
  void close(Id call, Instant now);

  /// Does nothing if the acquire has already ended.
  void cancel(Id call, Instant now);
  /// The holder has seen the lease run out, so a renewal that raced with that must not revive it.
  void expire(Id lease, Instant now);

  // What the nodes do.

  void on_connecting(Node node, Instant now);
  /// The first checkup of a connection ends its handshake.
  void on_checkup(Node node, const Checkup& checkup, Instant now);
  /// Answers the oldest unanswered command of the node's connection.
  void on_reply(Node node, Reply reply, Instant now);
  /// The connection, or the try for one, is over. Its unanswered commands get no reply.
  void on_disconnected(Node node, const Fault& fault, Instant now);
  /// Whether the client is subscribed to `wake_channel()` on the node.
  void on_listening(Node node, bool listening);
  void on_notice(Node node, std::string_view ticket, Instant now);

  void on_time(Instant now);

  // What comes out.

  /// Each node must get its batches in this order, on the connection that it has now.
  std::vector<std::shared_ptr<const Batch>> take_batches();
  std::vector<Action> take_actions();
  Instant next_deadline() const;

  const Config& config() const;
  std::string wake_channel() const;
  /// As of the latest event.
  NodeStatus status(Node node) const;

 private:
  void set_time(Instant now);
  void record(Node node, Reply reply);
  void review_nodes();
  void run();

  std::unique_ptr<Context> context_;
  std::vector<NodeStatus> announced_;
  Instant next_guard_end_ = never;
  std::optional<Id> closing_;
};

}  // namespace redlock::protocol
