#pragma once

#include <map>
#include <string>
#include <tuple>

#include "core/round.hpp"

namespace redlock::core {

class Context;

/// A lease, on one key, as of one renewal.
using RecordId = std::tuple<std::string, std::string, std::uint64_t>;

/// Watches records that may be those of dead holders, and drops each from the nodes when its span has passed.
///
/// A record was written before it was seen, so by then the validity that it stood for is over, whatever any wall clock
/// says. If its holder has renewed in the meantime the version differs, and the nodes keep it.
class Watch {
 public:
  static constexpr std::size_t max_bytes = std::size_t{16} << 20;

  explicit Watch(Context& context) : context_(context) {}

  /// Returns when the record will be dropped. Past `max_bytes` it must be added again at that time.
  Instant add(const Record& record, Instant first_seen);

  /// The other half of the room is kept for the records that callers are waiting for.
  bool is_half_empty() const { return bytes_ < max_bytes / 2; }

  Instant next_due() const;

  /// Sends what is due.
  void act();

 private:
  using Times = std::map<RecordId, Instant>;

  void send(std::vector<Record> records);

  Context& context_;
  Times times_;
  std::multimap<Instant, Times::iterator> by_time_;
  std::vector<Record> to_lower_;
  std::size_t bytes_ = 0;
};

/// The records that stood in the way of one caller's latest attempt, and since when it has seen each.
class SeenRecords {
 public:
  /// Hands those that have no key to the client's watch, and notes in each `recorded` reply how long they will last.
  void on_refusal(Context& context, Round& round);

 private:
  std::map<RecordId, Instant> first_seen_;
};

}  // namespace redlock::core
