#pragma once

// All that the core can ask of a node. `lib/redis` turns each command into bytes, and the answer into its `Reply`.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/bid.hpp"
#include "protocol/replies.hpp"

namespace redlock::core {

/// Who wants a renewal. Automatic renewals have a window of their own, so that no burst of calls can delay them.
enum class Origin { caller, renewer };

/// Whose tokens a reading of one name reports.
enum class Scope {
  leader,       ///< Whoever has the lock's key.
  all_holders,  ///< The writer or up to 100 readers, and the permits. Leases that have only a record left count too.
  readers,      ///< Every reader whose share has not expired.
  all_readers,  ///< Those, and the readers that have only a record left.
  permits,      ///< Every permit whose key has not expired.
};

namespace command {

// The commands of locks. Several of one type can share a batch.

/// A plain lock: SET NX PX for its key, and SET NX for its record. If it has a fence, a script then raises its floor.
/// Each of the three can succeed alone.
struct Set {
  using Reply = Vote;  ///< For a fence that is too low it is a `ClaimVote`, which has the floor.
  Ballot ballot{};
  NodeTime fence = 0;  ///< The proposal, or 0 for no fence.
};

/// How a caller waits if it is refused. The nodes keep most of this with its ticket.
struct Waiting {
  /// How many of the client's callers the ticket stands for. It is 0 if another ticket stands for this caller too.
  std::size_t callers = 1;

  /// For several names or permits: it no longer reserves those that are free. `Reservation` says why.
  bool lets_others_pass = false;

  /// The only name in whose queue it then waits. Empty for all of its names.
  std::string name{};

  /// How much longer than a second it may take to poll again. `ClaimTimer` says why.
  Millis rest{};

  /// For how long its polls may leave some of its queues alone. They must outlast that.
  Millis absence{};

  bool operator==(const Waiting&) const = default;
};

/// Takes the keys, if no key, record, older ticket or fence floor is in the way. Otherwise it queues the bid's ticket.
/// redis/claim.cpp writes its fields, and redis/scripts/claim.lua reads them.
struct Claim {
  using Reply = ClaimVote;
  Ballot ballot{};
  NodeTime fence = 0;  ///< The proposal, or 0 for no fence.
  Waiting waiting{};

  /// If it is refused, it *stands* for this long: a release in that time grants it, and sends a `GrantNotice`. Such a
  /// claim is for one exclusive name, and also takes a key that has its token already.
  Millis stands_for{};

  /// For permits: another caller of this client claims next, so the node need not wake a waiter for those left over.
  bool has_successor = false;

  /// A *poll* takes nothing: where a claim would be granted, it gets the verdict `open`. Its bid has one key. For
  /// permits, its ticket says how many it asks about.
  bool is_poll = false;
};

/// Extends the keys that hold the token, and sets those that are vacant.
struct Renew {
  using Reply = Vote;
  Ballot ballot{};
  Origin origin = Origin::caller;
};

/// Gives the keys of `old_token` to the ballot's bid, all or none.
struct Swap {
  using Reply = Vote;
  Ballot ballot{};
  std::string old_token{};
  Kind old_kind{};
  bool may_restore = false;  ///< Whether it takes a vacant key too, as a renewal does.
};

/// Deletes the keys and records that hold the token, and withdraws the standing claim of the bid's ticket. Then it
/// grants the next waiter's standing claim, or else wakes whoever is next.
struct Release {
  using Reply = Vote;
  std::shared_ptr<const Bid> bid{};
  std::shared_ptr<const Waiting> waiting{};  ///< Set if the attempt has failed, and its caller goes on waiting.
  bool has_successor = false;  ///< Another caller of this client claims next, so the node need not wake a waiter.
};

// The commands of upkeep.

struct LoadScripts {
  using Reply = Done;
};

struct CheckHealth {
  using Reply = Health;

  /// If its id is not 0, this takes the place of the stamp with the id `void_stamp`, where 0 stands for no stamp.
  Stamp new_stamp{};
  std::uint64_t void_stamp = 0;

  /// The node heeds the next three only if it still has the stamp with this id.
  std::uint64_t known_stamp = 0;
  CheckCount known_checks{};
  Millis watched{};    ///< For how long the stamp has been watched by now.
  NodeTime floor = 0;  ///< Every fence floor is raised to at least this.

  std::string note{};  ///< This client's settings. Empty if it leaves no note.
  std::string host{};
  Millis note_life{};
};

/// Asks for the records that have missed a renewal.
struct Sweep {
  using Reply = Swept;
  Millis longest_span{};   ///< With drift. An index entry that is due far later than this was made by a wrong clock.
  Millis shortest_span{};  ///< That of this client's leases, if they need faster sweeps than usual, or else 0.
  Millis span_life{};      ///< For how long the node keeps `shortest_span` as the pace.
  Millis seat_life{};      ///< For how long the client asks to sweep at the pace, or 0 if it has asked lately.
};

/// Reads the records of writers or permits, whether they are overdue or not.
struct ReadRecords {
  using Reply = Records;
  std::vector<std::string> keys{};  ///< As the node names them.
};

/// Tells a node what this client has learnt by watching records. A record that has been renewed since is left alone.
struct Revise {
  using Reply = Done;

  struct Revision {
    std::string key{};
    std::string token{};
    std::uint64_t version = 0;
    std::optional<Millis> watched{};  ///< The time to store. Empty if the watch is over, which drops the record.
  };

  std::vector<Revision> revisions{};
};

/// Tells a node that it has refused this many of the records that a listed batch of plain locks had announced.
struct Unlist {
  using Reply = Done;
  std::uint64_t batch = 0;
  std::size_t records = 0;
};

struct ReadClock {
  using Reply = ClockReading;
};

// The commands of operators' calls. A `cursor` is empty at first, and then that of the last page.

struct ReadHolders {
  using Reply = Page;
  std::string name{};
  Scope scope{};
  int permits = 0;       ///< How many permits to read, if the scope has any.
  std::string ticket{};  ///< If there is one, it gets a notice at the next change.
  std::string cursor{};
};

/// Reads one page of all that is stored under a name.
struct Inspect {
  using Reply = Page;
  std::string name{};
  std::string cursor{};
};

/// Reads one page of the locks whose names start with `prefix`.
struct Scan {
  using Reply = Page;
  std::string prefix{};
  std::string cursor{};
};

struct ReadContended {
  using Reply = Queues;
};

/// Drops the bid's records, and makes the keys that hold its token expire within `ttl`.
struct Shorten {
  using Reply = Vote;
  std::shared_ptr<const Bid> bid{};
  Millis ttl{};
  bool may_lengthen = false;  ///< Whether keys with less time left get all of `ttl` too.
};

/// Makes the node refuse every fence up to `floor`, on every name. It is repeated until the vote is yes.
struct RaiseFloors {
  using Reply = Vote;
  NodeTime floor = 0;
};

struct Probe {
  using Reply = Settings;
};

}  // namespace command

using Command =
    std::variant<command::Set, command::Claim, command::Renew, command::Swap, command::Release, command::LoadScripts,
                 command::CheckHealth, command::Sweep, command::ReadRecords, command::Revise, command::Unlist,
                 command::ReadClock, command::ReadHolders, command::Inspect, command::Scan, command::ReadContended,
                 command::Shorten, command::RaiseFloors, command::Probe>;

/// Null unless the command asks the node to keep a lease. The answers to those count only if the node has kept its
/// data.
inline const Ballot* ballot_of(const Command& command) {
  if (const auto* const set = std::get_if<command::Set>(&command)) {
    return &set->ballot;
  }
  if (const auto* const claim = std::get_if<command::Claim>(&command)) {
    return &claim->ballot;
  }
  if (const auto* const renew = std::get_if<command::Renew>(&command)) {
    return &renew->ballot;
  }
  const auto* const swap = std::get_if<command::Swap>(&command);
  return swap ? &swap->ballot : nullptr;
}

/// The fence that a `Set` or a `Claim` proposes, or 0.
inline NodeTime fence_of(const Command& command) {
  const auto* const set = std::get_if<command::Set>(&command);
  return set ? set->fence : std::get<command::Claim>(command).fence;
}

/// Null unless it is one of the commands of locks.
inline const Bid* bid_of(const Command& command) {
  if (const auto* const release = std::get_if<command::Release>(&command)) {
    return release->bid.get();
  }
  const Ballot* const ballot = ballot_of(command);
  return ballot ? ballot->bid.get() : nullptr;
}

}  // namespace redlock::core
