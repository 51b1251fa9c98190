#pragma once

#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/list.hpp"
#include "protocol/bid.hpp"

namespace redlock::core {

/// A caller that can stand in a `Line`.
class LineMember : public Listed<LineMember> {
 public:
  /// It has become the first in its line.
  virtual void on_first_in_line() = 0;

  /// It is the first, and a lease of this client on the same lock is being released. Returns whether it claims at once,
  /// in the same write, so that the nodes need not wake anybody.
  virtual bool follow_release() = 0;

 protected:
  ~LineMember() = default;
};

/// The callers of one client that wait for the same lock, oldest first. Until their waits end, only the first asks
/// the nodes.
struct Line {
  List<LineMember, LineMember> callers;
  std::string_view key;
  bool was_taken = false;  ///< Whether an attempt of one of them has found the lock taken, or has taken it.
};

/// Sets `key` to what all the bids of one line have in common.
void write_line_key(const Bid& bid, std::pmr::string& key);

/// A client's lines, by what they wait for.
class Lines {
 public:
  /// Puts the caller at the end of its line.
  Line& join(LineMember& caller, const Bid& bid);

  /// The line is destroyed when its last caller leaves.
  void leave(LineMember& caller, Line& line);

  /// Tells the first caller that waits for what this bid has held. Returns whether it claims at once.
  bool on_release(const Bid& bid);

 private:
  std::pmr::unsynchronized_pool_resource memory_;
  std::pmr::unordered_map<std::pmr::string, Line> lines_{&memory_};
  std::pmr::string key_;  ///< Kept between calls, so that a look-up allocates nothing.
};

}  // namespace redlock::core
