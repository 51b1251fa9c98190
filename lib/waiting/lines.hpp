#pragma once

#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/list.hpp"
#include "protocol/commands.hpp"

namespace redlock::core {

class Acquisition;
class Sender;
struct InLine;

/// The callers of one client that wait for the same lock, oldest first. Only the first talks to the nodes.
struct Line {
  List<Acquisition, InLine> callers;
  std::string_view key;
  bool was_taken = false;  ///< Whether the latest attempt of one of them found the lock taken, or took it.
};

/// Sets `key` to what all the bids of one line have in common.
void write_line_key(const Bid& bid, std::pmr::string& key);

/// The calls of one client that wait: acquires by what they wait for, and all by the number in their ticket.
class Waiters {
 public:
  explicit Waiters(std::pmr::memory_resource& memory) : lines_(&memory), by_number_(&memory) {}

  /// Puts the caller at the end of its line.
  Line& join(Acquisition& caller, const Bid& bid);

  /// Returns the caller that has become the first in the line by this, if any.
  Acquisition* leave(Acquisition& caller, Line& line);

  /// Tells the first caller that waits for what this bid has held. Returns whether it claims at once.
  bool on_release(const Bid& bid);

  /// Gives the machine a number, by which notices reach it.
  std::uint64_t listen(Sender& machine);
  void stop_listening(std::uint64_t number) { by_number_.erase(number); }
  Sender* find(std::uint64_t number) const;

 private:
  std::pmr::unordered_map<std::pmr::string, Line> lines_;
  std::pmr::unordered_map<std::uint64_t, Sender*> by_number_;
  std::pmr::string key_;  ///< Kept between calls for its memory.
  std::uint64_t last_number_ = 0;
};

}  // namespace redlock::core
