#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/entropy.hpp"
#include "engine/turn.hpp"
#include "protocol/config.hpp"
#include "redlock/export.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

class Dispatcher;
struct LockParts;

/// A whole client, with no thread, socket or clock. It builds the parts of the core, and passes each input to the one
/// that it is for. It is not thread-safe. The I/O thread, `FakeNodes` and the simulator each run it in *turns*:
///
/// 1. Wait for a node, for a call, or until `next_deadline()`.
/// 2. Report what the nodes did, give the wall time, and submit the new calls.
/// 3. Call `end_turn`, carry out what it returns, and clear that. No input may come in the meantime.
class Engine {
 public:
  /// Its first turn opens a connection to every node.
  Engine(Config config, Entropy entropy, Instant now, Duration wall_time);
  ~Engine();

  // Any thread may use these to construct a call. Only the engine's thread may do more with them.
  REDLOCK_INTERNAL_API const Config& config() const;
  Dispatcher& dispatcher();
  const LockParts& lock_parts();
  Entropy& entropy();
  Journal& journal();

  /// The call that closes the client. It must be the last to be submitted.
  std::shared_ptr<Call> closing_call();

  // Inputs.

  /// Gives the time since 1970 on the client's wall clock, read no earlier than `now`. Each turn needs one.
  void on_wall_time(Duration wall_time, Instant now);

  /// The call comes out in `Turn::ended`, exactly once.
  void submit(std::shared_ptr<Call> call, Instant now);

  /// The connection that was ordered can be written to, and its login is ahead of whatever is written.
  REDLOCK_INTERNAL_API void on_opened(Node node, Purpose purpose, Instant now);

  /// The connection, or the try for one, is over. Its unanswered commands get no reply.
  REDLOCK_INTERNAL_API void on_closed(Node node, Purpose purpose, const Fault& fault, Instant now);

  /// The node has run the question of a test connection.
  REDLOCK_INTERNAL_API void on_test_answered(Node node, Instant now);

  /// Something has come on the connection for commands, though perhaps only a part of a long reply.
  void on_bytes(Node node, Instant now);

  /// The batch that the node's next reply answers, or null if no reply is due.
  const Batch* awaited(Node node) const;

  /// Answers that batch. It moves from the replies.
  REDLOCK_INTERNAL_API void on_replies(Node node, BatchReply& answer, Instant now);

  /// The two channels to subscribe to are this client's own, and `keys::pace_channel`.
  REDLOCK_INTERNAL_API std::string wake_channel() const;
  REDLOCK_INTERNAL_API void on_subscribed(Node node, Instant now);
  REDLOCK_INTERNAL_API void on_notice(Node node, std::string_view message, Instant now);

  // Outputs.

  Turn& end_turn(Instant now);

  Instant next_deadline() const;

  /// The same, but without sweeps and the upkeep of connections, which then happen in whichever turn comes next. It
  /// lets a virtual clock jump over years in which nothing is held.
  REDLOCK_INTERNAL_API Instant next_deadline_of_calls() const;

  /// As of the latest input.
  Stats stats() const;

  /// Whether anything in `Lane::leases`, such as a clean-up, is waiting for room in the nodes' windows.
  bool holds_back_releases() const;

  // For `FakeNodes`.

  /// Declares the leases on this name lost, and returns their bids.
  REDLOCK_INTERNAL_API std::vector<std::shared_ptr<const Bid>> lose_leases(std::string_view name);
  REDLOCK_INTERNAL_API void reconnect(Node node);

 private:
  struct Parts;

  Instant next_upkeep() const;
  Instant next_duty() const;
  void do_what_is_due();

  std::unique_ptr<Parts> parts_;
};

}  // namespace redlock::core
