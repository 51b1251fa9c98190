#pragma once

#include <cstddef>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/list.hpp"
#include "protocol/bid.hpp"
#include "protocol/holders.hpp"

namespace redlock::core {

/// A caller that can stand in a `Line`.
class LineMember : public Listed<LineMember> {
 public:
  virtual const Bid& wanted() const = 0;
  virtual Instant arrival() const = 0;

  /// It is the first in its line, and should claim at once.
  virtual void on_turn() = 0;

  /// The first has been granted, and there is room for this caller too. A caller for permits is told which to ask for.
  virtual void on_room(std::vector<int> permits) = 0;

  /// It is the first, and a lease of this client on the same lock is being released. Returns whether it claims at once,
  /// in the same write, so that the nodes need not wake anybody.
  virtual bool follow_release() = 0;

 protected:
  ~LineMember() = default;
};

/// The callers of one client that wait for the same lock, oldest first. Only the first polls the nodes. The others ask
/// when there is room for them, and when their waits end.
struct Line {
  List<LineMember, LineMember> callers;
  std::size_t size = 0;
  std::string_view key;
  bool was_taken = false;             ///< Whether an attempt of one of them has found the lock taken, or has taken it.
  std::optional<KnownHolder> holder;  ///< Who was in the way of the last attempt.
  Instant holder_seen_at;

  /// The first caller has been granted a share or permits. This lets those behind it go to the nodes together: the
  /// readers up to the first writer, or as many as the `vacant` permits are enough for.
  void let_in_behind_first(std::vector<int> vacant) const;
};

/// A client's lines, by what they wait for.
class Lines {
 public:
  /// Puts the caller at the end of its line.
  Line& join(LineMember& caller);

  /// The line is destroyed when its last caller leaves.
  void leave(LineMember& caller, Line& line);

  /// Tells the first caller that waits for what this bid has held. Returns whether it claims at once.
  bool on_release(const Bid& bid);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& entry : lines_) {
      visit(entry.second);
    }
  }

 private:
  void write_key(const Bid& bid);

  std::pmr::unsynchronized_pool_resource memory_;
  std::pmr::unordered_map<std::pmr::string, Line> lines_{&memory_};
  std::pmr::string key_;  ///< Kept between calls, so that a look-up allocates nothing.
};

}  // namespace redlock::core
