#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/round.hpp"

namespace redlock::core {

class Context;

/// Watches records that may be those of dead holders, and drops each from its node when its span has passed.
///
/// A record was written before it was seen, so by then the validity that it stood for is over, whatever any wall clock
/// says. If its holder has renewed in the meantime the version differs, and the node keeps it. What one node reports
/// changes nothing on another.
class Watch {
 public:
  static constexpr std::size_t max_bytes = std::size_t{32} << 20;

  explicit Watch(Context& context) : context_(context) {}

  /// Returns when the record will be dropped. Past `max_bytes` it must be added again at that time.
  Instant add(Node node, const Record& record, Instant first_seen);

  /// The other half of the room is kept for the records that callers are waiting for.
  bool is_half_empty() const { return bytes_ < max_bytes / 2; }

  Instant next_due() const;

  /// Sends what is due.
  void act();

 private:
  using Id = std::tuple<Node, std::string, std::string, std::uint64_t>;  ///< With the key, the token and the version.

  static std::size_t bytes_of(const Id& id);
  void lower_if_far_off(Node node, const Record& record);

  Context& context_;
  std::map<Id, Instant> times_;
  std::set<std::pair<Instant, Id>> by_time_;
  std::map<Node, std::vector<Record>> revisions_;
  std::size_t bytes_ = 0;
};

/// The records that stood in the way of one caller when each node last refused it, and since when it has seen each.
class SeenRecords {
 public:
  /// Hands those that have no key to the client's watch, and notes in each `recorded` reply how long they will last.
  void on_refusal(Context& context, Round& round);

 private:
  /// By node, token and version. One promise covers all the keys of a lease.
  using Times = std::map<std::tuple<Node, std::string, std::uint64_t>, Instant>;

  Times first_seen_;
};

}  // namespace redlock::core
