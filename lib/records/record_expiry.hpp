#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "protocol/commands.hpp"

namespace redlock::core {

class Context;

/// Watches the records that may be those of dead holders, and drops each from its node once one version of it has been
/// watched for its span plus drift.
///
/// A record was written before it was seen, so by then the validity that it stood for is over, whatever any wall clock
/// says. If its holder has renewed in the meantime the version differs, and the node keeps it. What one node reports
/// changes nothing on another.
class Watch {
 public:
  static constexpr std::size_t max_bytes = std::size_t{64} << 20;

  /// Why a record is watched. Each may fill more of the room than the one before.
  enum class Cause {
    in_the_way,  ///< A caller was refused, and the lease still has its key. Most such holders are alive.
    overdue,     ///< It has missed a renewal.
    keyless,     ///< A caller was refused, and nothing but the record is left of the lease.
  };

  explicit Watch(Context& context) : context_(context) {}

  /// Takes in a record that the node has just reported. Returns how much longer it lasts, unless it is renewed.
  Millis add(Node node, const Record& record, Cause cause);
  Millis add_obstacle(Node node, const Record& record);

  /// Takes in the records that refused a claim, and makes the reply's number say when they will be out of its way.
  void on_refusal(Node node, const Bid& bid, Reply& reply);

  bool has_room_for(Cause cause) const;

  Instant next_due() const;

  /// Sends what is due.
  void act();

  /// For a client that closes: leaves what it has watched with the nodes, so that the next one goes on from there.
  void hand_over();

 private:
  /// The node, the key, and for a reader the token. So a busy name takes one entry, however often it changes hands.
  using Id = std::tuple<Node, std::string, std::string>;

  struct Entry {
    std::string token;
    std::uint64_t version;
    Instant since;  ///< This version is known to be at least this old.
    Instant due;    ///< When the record is dropped, and after that when this entry is.
    bool seems_dead;
    bool is_dropped = false;
  };

  using Entries = std::map<Id, Entry>;

  static std::size_t bytes_of(const Entries::value_type& entry);
  void erase(Entries::iterator entry);
  void store_watched_time(const Entries::value_type& entry);

  Context& context_;
  Entries entries_;
  std::set<std::pair<Instant, Id>> by_time_;
  std::map<Node, std::vector<Revision>> revisions_;
  std::size_t bytes_ = 0;
};

}  // namespace redlock::core
