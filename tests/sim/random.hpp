#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "base/time.hpp"

namespace redlock::sim {

/// SplitMix64. The standard distributions differ between libraries, and a seed must mean the same everywhere. For the
/// same reason, never draw twice among the arguments of one call: compilers order them differently.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  std::size_t below(std::size_t limit) { return bits() % limit; }
  bool percent(std::size_t chance) { return below(100) < chance; }

  core::Duration up_to(core::Duration longest) {
    return core::Duration(below(static_cast<std::size_t>(longest.count()) + 1));
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return *(choices.begin() + below(choices.size()));
  }

 private:
  std::uint64_t state_;
};

}  // namespace redlock::sim
