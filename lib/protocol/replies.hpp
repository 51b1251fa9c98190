#pragma once

// What a node can answer. Each command in commands.hpp names the one that it gets, unless it gets a `Failure`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/health.hpp"
#include "protocol/votes.hpp"

namespace redlock::core {

/// The command has run, and there is nothing more to say.
struct Done {};

struct Vote {
  Verdict verdict{};
};

/// What a node knows of a lease, even after its clock has removed the key.
struct Record {
  std::string key{};  ///< As the node names it, with the key prefix.
  std::string token{};
  std::uint64_t version = 0;
  Millis span{};
  Millis watched{};  ///< The least age of this version, by clients' monotonic clocks.
  bool is_reader = false;
  bool has_key = false;
};

/// One thing that a node has stored under a name.
struct Entry {
  enum class Type { writer, reader, permit, ticket, permit_ticket, data };

  std::string name{};  ///< Only a `Scan` sets it, since the other commands are about one name.
  Type type{};
  int permit = 0;
  std::string text{};  ///< The token, or the ticket and its life. Data is never read.
  Millis time{};       ///< What a holder has left, or for how long a ticket has waited.
  bool record_only = false;
  std::string payload{};
};

/// Who holds a lock or permits, in brief.
struct Holders {
  std::size_t count = 0;  ///< It is 0 if the node has not counted them.
  std::optional<Entry> one{};
};

/// The vote on a claim, and what is in the claim's way.
struct ClaimVote {
  Verdict verdict{};

  /// Until the key or the ticket that is in the way expires. Empty if the node does not know, or if a waiter that is
  /// ahead in the queue will look after that.
  std::optional<Millis> expires_in{};

  /// For `low_fence`: the floor to pass. Empty if it is beyond the range of fences.
  std::optional<NodeTime> floor{};

  /// For permits: one character for each permit of the semaphore, which is '1' if it was vacant. It is empty
  /// if the caller has no use for it yet.
  std::string vacancies{};

  /// For a refusal of names: one character for each, 'h' if it is held and 'q' if an older ticket wants it.
  std::string name_states{};

  std::size_t queue_length = 0;  ///< It is 0 unless the caller has a ticket, and others are ahead of it.
  Holders holders{};
  std::vector<Record> records{};

  /// Until this client will have watched those records to their end. `RecordExpiry` fills it in.
  std::optional<Millis> records_end_in{};

  /// Until all that is in the way has gone, unless it is renewed. Empty if that is unknown.
  std::optional<Millis> vacant_in() const {
    return expires_in || verdict == Verdict::recorded ? std::max(expires_in, records_end_in) : std::nullopt;
  }
};

struct Swept {
  std::vector<Record> overdue{};  ///< The records that have missed a renewal.
  bool has_more = false;          ///< Whether more are overdue, so that the next sweep should follow soon.
  Millis shortest_span{};         ///< The pace, if there is one and the client has a seat, or else 0.
};

struct Records {
  std::vector<Record> records{};
};

struct ClockReading {
  std::optional<NodeTime> time{};  ///< Empty if the answer is no time.
};

struct Page {
  std::vector<Entry> entries{};
  std::string cursor{};      ///< Where the reading goes on. It is empty after the last page.
  std::size_t watchers = 0;  ///< For a watcher: how many the name has.
};

/// The names that most callers wait for.
struct Queues {
  struct Queue {
    std::string name{};
    bool is_pool = false;
    std::size_t callers = 0;
    Millis longest_wait{};
    Holders holders{};
  };

  std::vector<Queue> queues{};
};

/// How a node is set up, and what it lets this client's user do.
struct Settings {
  enum class Log { off, on, fsync_unless_rewriting, fsync_always, fsync_unknown };

  bool has_info = true;  ///< False if INFO is refused, which leaves the next three unknown.
  std::string role = "master";
  std::string eviction = "noeviction";
  Log append_only_log = Log::off;

  std::string denied_commands{};  ///< Those that locks need and the ACL denies, as in " +DEL +ZMSCORE".
  std::string refusal{};          ///< Why the node refuses such a command, if the ACL is not the cause.
  bool allows_any_name = true;
  bool allows_notices = true;
  bool notices_are_certain = true;  ///< False if the right to SUBSCRIBE could not be asked about.
  bool allows_inspection = true;
  NodeTime highest_floor = 0;
  std::string key_of_highest_floor{};
};

/// One node's answer to one command.
using Reply =
    std::variant<Failure, Done, Vote, ClaimVote, Health, Swept, Records, ClockReading, Page, Queues, Settings>;

/// Empty unless the reply is a vote.
inline std::optional<Verdict> verdict_of(const Reply& reply) {
  if (const auto* const vote = std::get_if<Vote>(&reply)) {
    return vote->verdict;
  }
  const auto* const vote = std::get_if<ClaimVote>(&reply);
  return vote ? std::optional(vote->verdict) : std::nullopt;
}

/// Whether the reply is a yes that says nothing else. A grant of permits may also say which others are vacant.
inline bool is_plain_yes(const Reply& reply) {
  const auto* const claim = std::get_if<ClaimVote>(&reply);
  return verdict_of(reply) == Verdict::yes && (claim == nullptr || claim->vacancies.empty());
}

}  // namespace redlock::core
