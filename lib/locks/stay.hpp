#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "group/round.hpp"

namespace redlock::core {

class Context;

/// The time that one call spends past its `wait`, because its client has had no chance to watch what is in its way.
///
/// A new process cannot tell a lease that died an hour ago from one that was renewed just before every clock stepped.
/// Nor can it tell a server that has long been idle from one that has just lost its locks. Only watching can. If such a
/// process gave up at once, then jobs that try once and exit would never get the lock.
class Stay {
 public:
  /// The nodes that vote, and those that this client would stay for, since they seem to have been up for `max_ttl`.
  /// It is empty if the client does not stay for the guard.
  static NodeSet nodes_worth_it(const Context& context);

  /// Whether the client would stay for a record that has refused this round.
  static bool meets_unwatched_record(const Context& context, const Round& round);

  // These two are for a call whose wait is over. They return until when it stays, or nothing if it should fail.

  /// No quorum can vote.
  std::optional<Instant> for_guard(Context& context);

  /// A quorum has voted in the round, and refused it.
  std::optional<Instant> for_records(Context& context, const Round& round);

  bool has_begun() const { return limit_ != never; }
  bool is_for_records() const { return !versions_.empty(); }

 private:
  std::optional<Instant> within_limit(const Context& context, Instant until);
  bool has_any_moved(const Round& round);

  Instant limit_ = never;                                           ///< One call's stays share it.
  std::map<std::pair<Node, std::string>, std::uint64_t> versions_;  ///< Of the records in its way, by node and token.
};

}  // namespace redlock::core
