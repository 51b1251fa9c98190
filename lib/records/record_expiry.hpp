#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "group/node_group.hpp"

namespace redlock::core {

/// Ends the records of dead holders. It *watches* each record that it is given, and drops it from its node once one
/// version of it has stood still for its span plus drift.
///
/// A record was written before this client saw it. So one span plus drift after it was first seen, the validity that it
/// stood for is over, whatever any wall clock says. If its holder has renewed in the meantime, the version differs, and
/// the node keeps the record. Each node's records are watched apart, so what one node reports changes nothing on
/// another.
class RecordExpiry {
 public:
  static constexpr std::size_t max_bytes = std::size_t{64} << 20;

  /// Why a record is watched. The later causes matter more, so they may fill more of `max_bytes`.
  enum class Cause {
    in_the_way,  ///< A caller was refused, and the lease still has its key. Most such holders are alive.
    overdue,     ///< It has missed a renewal.
    keyless,     ///< A caller was refused, and nothing but the record is left of the lease.
  };

  explicit RecordExpiry(NodeGroup& nodes) : nodes_(nodes) {}

  /// Watches a record that the node has just reported. Returns how much longer it lasts, unless it is renewed.
  Millis add(Node node, const Record& record, Cause cause);

  /// Watches the records that have refused a claim, and sets the vote's `records_end_in`.
  void add_obstacles(Node node, const Bid& bid, ClaimVote& vote);

  bool has_room_for(Cause cause) const;

  Instant next_due() const;

  /// Drops the records whose watch is over, and stores the watched times that are due to be.
  void act();

  /// For a client that closes: stores all its watched times on the nodes, so that the next client goes on from there.
  void store_watched_time();

 private:
  /// The node, the key, and for a reader the token. So a busy name takes one entry, however often it changes hands.
  using Id = std::tuple<Node, std::string, std::string>;

  struct Watched {
    std::string token;
    std::uint64_t version;
    Instant since;  ///< This version has existed at least since then.
    Instant due;    ///< When the record is dropped, and after that when this entry is.
    bool seems_dead;
    bool is_dropped = false;
  };
  using Entries = std::map<Id, Watched>;

  static std::size_t bytes_of(const Entries::value_type& entry);
  void erase(Entries::iterator entry);
  void store_watched_time(const Entries::value_type& entry);

  NodeGroup& nodes_;
  Entries entries_;
  std::set<std::pair<Instant, Id>> by_time_;
  std::map<Node, std::vector<command::Revise::Revision>> revisions_;  ///< Those that are yet to be sent.
  std::size_t bytes_ = 0;
};

}  // namespace redlock::core
