#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "records/sweeper.hpp"

namespace redlock::core {

/// The time that one call spends past its `wait`, because its client has had no chance to watch what is in its way.
///
/// A new process cannot tell a lease that died an hour ago from one that was renewed just before every clock stepped.
/// Nor can it tell a server that has long been idle from one that has just lost its locks. Only watching can. If such a
/// process gave up at once, then jobs that try once and exit would never get the lock.
struct Stay {
  Instant limit = never;  ///< When it ends at the latest. A stay for the guard and one for records share this.
  std::map<std::pair<Node, std::string>, std::uint64_t> versions{};  ///< Of the records in its way, by node and token.

  bool has_begun() const { return limit != never; }
  bool is_for_records() const { return !versions.empty(); }
};

/// Decides whether a call stays, and until when.
class StayRules {
 public:
  StayRules(const NodeGroup& nodes, Sweeper& sweeper, Journal& journal)
      : nodes_(nodes), sweeper_(sweeper), journal_(journal) {}

  /// The nodes that vote, and the guarded ones that a call would stay for, since they seem to have been up for
  /// `max_ttl`. It is empty if this client does not stay for the guard.
  NodeSet nodes_worth_a_stay() const;

  /// Whether a record with no key has refused this round, and this client has had no chance to watch it.
  bool meets_unwatched_record(const Round& round) const;

  // These two are for a call whose wait is over. They return until when it stays, or nothing if it should fail.

  /// No quorum can vote.
  std::optional<Instant> for_guard(Stay& stay);

  /// A quorum has voted in the round, and refused it.
  std::optional<Instant> for_records(Stay& stay, const Round& round);

 private:
  std::optional<Instant> within_limit(Stay& stay, Instant until) const;
  void log(Instant until, std::string_view what);

  const NodeGroup& nodes_;
  Sweeper& sweeper_;
  Journal& journal_;
  bool has_stayed_for_guard_ = false;
};

}  // namespace redlock::core
