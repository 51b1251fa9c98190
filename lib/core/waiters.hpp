#pragma once

#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/list.hpp"
#include "core/messages.hpp"

namespace redlock::core {

class Acquisition;
struct InLine;

/// The callers of one client that wait for the same lock, oldest first. Only the first talks to the nodes.
struct Line {
  List<Acquisition, InLine> callers;
  std::string_view key;
  bool was_taken = false;  ///< Whether the latest attempt of one of them found the lock taken, or took it.
};

/// The acquires of one client that may wait: by what they wait for, and by the number in their ticket.
class Waiters {
 public:
  explicit Waiters(std::pmr::memory_resource& memory) : lines_(&memory), by_number_(&memory) {}

  /// Puts the caller at the end of its line, and gives it a number.
  std::pair<Line*, std::uint64_t> join(Acquisition& caller, const Bid& bid);

  /// Returns the caller that has become the first in the line by this, if any.
  Acquisition* leave(Acquisition& caller, Line& line, std::uint64_t number);

  Acquisition* find(std::uint64_t number) const;

 private:
  std::pmr::unordered_map<std::pmr::string, Line> lines_;
  std::pmr::unordered_map<std::uint64_t, Acquisition*> by_number_;
  std::pmr::string key_;  ///< Kept between calls for its memory.
  std::uint64_t last_number_ = 0;
};

}  // namespace redlock::core
