#pragma once

#include <chrono>
#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace redlock::compat {

/// What the lines of service.cpp's replicas add up to.
struct History {
  std::map<std::string, int> grants;  ///< By kind.
  int handovers = 0;                  ///< A name's next holder was of the other release.
  int overlaps = 0;                   ///< A lease began beside one that should have kept it out.
  int fences_out_of_order = 0;
  std::chrono::microseconds longest_vacancy{};  ///< Of any name, from one holder's end to the next one's start.

  /// The lines that start with "lost", "failed", "stayed" and "alarm", and any that a replica should not print at all.
  std::vector<std::string> troubles;

  /// How many of those contain the text.
  std::ptrdiff_t count(const std::string& text) const;
};

/// Each text is all the whole lines of one release's replicas.
History history_of(const std::string& old_lines, const std::string& todays_lines);

std::ostream& operator<<(std::ostream& out, const History& history);

}  // namespace redlock::compat
