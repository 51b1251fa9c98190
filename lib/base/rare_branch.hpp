#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>

#include "base/assert.hpp"

namespace redlock::core {

/// Marks a condition that is seldom true, and has its value. In a build with assertions the simulator can then list the
/// marks that no seed has reached, which shows what a soak has not tested.
#define REDLOCK_RARE(condition) ((condition) && ::redlock::core::reach<__FILE__, __LINE__>())

struct RareBranch {
  const char* file;
  int line;
  std::atomic<std::uint64_t> times_reached = 0;
};

/// Every mark in the program. It is filled before `main` begins. It is never destroyed, since a client's I/O thread can
/// still be running while the program exits.
inline std::deque<RareBranch>& rare_branches() {
  static auto* const branches = new std::deque<RareBranch>;
  return *branches;
}

/// Lets a string literal be a template argument, so that each mark gets a variable of its own.
template <std::size_t size>
struct FileName {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a literal is one.
  constexpr FileName(const char (&name)[size]) : text(std::to_array(name)) {}
  std::array<char, size> text;
};

// NOLINTBEGIN(bugprone-throwing-static-initialization): only builds with assertions have these.
template <FileName file, int line>
inline RareBranch* const rare_branch = &rare_branches().emplace_back(file.text.data(), line);
// NOLINTEND(bugprone-throwing-static-initialization)

template <FileName file, int line>
bool reach() {
  if constexpr (asserts_are_on) {
    rare_branch<file, line>->times_reached.fetch_add(1, std::memory_order_relaxed);
  }
  return true;
}

}  // namespace redlock::core
