#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/turn.hpp"
#include "protocol/config.hpp"
#include "protocol/tokens.hpp"
#include "redlock/export.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {

class Context;
class LeaseState;

/// An engine that has nothing to do before its next deadline.
struct Idle {
  Instant until;
  const LeaseState* lease = nullptr;  ///< Its one lease, if any. Valid until the next input.
};

/// A whole client, with no thread, socket or clock. It is not thread-safe. The I/O thread, `FakeNodes` and the
/// simulator each run it in turns:
///
/// 1. Wait for a node, for a call, or until `next_deadline()`.
/// 2. Report what the nodes did, give the wall time, and submit the new calls.
/// 3. Call `end_turn`, carry out what it returns, and clear that. No input may come in the meantime.
class Engine {
 public:
  /// Its first turn opens a connection to every node.
  Engine(Config config, Entropy entropy, Instant now, Duration wall_time);
  ~Engine();

  /// Gives the time since 1970 on the client's wall clock, read no earlier than `now`. Each turn needs one.
  void on_wall_time(Duration wall_time, Instant now);

  /// The call comes out in `Turn::ended`, exactly once. None may follow a `Closing`.
  void submit(std::shared_ptr<Call> call, Instant now);

  /// The connection that was ordered can be written to, and its login is ahead of whatever is written.
  REDLOCK_INTERNAL_API void on_opened(Node node, Purpose purpose, Instant now);

  /// The connection, or the try for one, is over. Its unanswered commands get no reply.
  REDLOCK_INTERNAL_API void on_closed(Node node, Purpose purpose, const Fault& fault, Instant now);

  /// The batch that the node's next reply answers, or null if no reply is due.
  const Batch* awaited(Node node) const;

  /// Answers the node's oldest unanswered commands, which must all be in the awaited batch. It moves from the replies.
  REDLOCK_INTERNAL_API void on_replies(Node node, std::span<Reply> replies, Instant now);

  REDLOCK_INTERNAL_API void on_subscribed(Node node, Instant now);
  REDLOCK_INTERNAL_API void on_notice(Node node, std::string_view ticket, Instant now);

  Turn& end_turn(Instant now);

  Instant next_deadline() const;

  /// The same, but without sweeps and the upkeep of connections, which then happen in whichever turn comes next. It
  /// lets a virtual clock jump over years in which nothing is held.
  REDLOCK_INTERNAL_API Instant next_deadline_of_calls() const;

  REDLOCK_INTERNAL_API const Config& config() const;
  REDLOCK_INTERNAL_API std::string wake_channel() const;

  /// As of the latest input.
  Stats stats() const;

  /// How many calls and leases there are.
  std::size_t running() const;

  /// Set if there is no call, and at most one lease.
  std::optional<Idle> idle() const;

  /// Whether releases, clean-ups or extensions are waiting for room in the nodes' windows.
  bool holds_back_releases() const;

 private:
  void set_time(Instant now);
  Instant next_upkeep() const;
  Instant next_duty() const;
  void catch_up();

  std::unique_ptr<Context> context_;
};

}  // namespace redlock::core
