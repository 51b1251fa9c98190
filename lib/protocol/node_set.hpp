#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace redlock::core {

/// A position in the configured list of nodes.
using Node = std::size_t;

inline constexpr std::size_t max_nodes = 64;

class NodeSet {
 public:
  constexpr NodeSet() = default;
  static constexpr NodeSet of(Node node) { return NodeSet(std::uint64_t{1} << node); }
  static constexpr NodeSet first(std::size_t count) {
    return NodeSet(count == max_nodes ? ~0ULL : (1ULL << count) - 1);
  }

  constexpr void add(Node node) { bits_ |= of(node).bits_; }
  constexpr void remove(Node node) { bits_ &= ~of(node).bits_; }
  constexpr bool has(Node node) const { return (bits_ & of(node).bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr std::size_t size() const { return static_cast<std::size_t>(std::popcount(bits_)); }

  /// The members for which `condition(node)` is true.
  template <class Condition>
  constexpr NodeSet where(Condition condition) const {
    NodeSet chosen;
    for (const Node node : *this) {
      if (condition(node)) {
        chosen.add(node);
      }
    }
    return chosen;
  }

  friend constexpr NodeSet operator|(NodeSet a, NodeSet b) { return NodeSet(a.bits_ | b.bits_); }
  friend constexpr NodeSet operator&(NodeSet a, NodeSet b) { return NodeSet(a.bits_ & b.bits_); }
  friend constexpr NodeSet operator-(NodeSet a, NodeSet b) { return NodeSet(a.bits_ & ~b.bits_); }
  friend constexpr bool operator==(NodeSet a, NodeSet b) = default;

  // A set is its own iterator: it yields its lowest member, then drops it.
  constexpr NodeSet begin() const { return *this; }
  static constexpr NodeSet end() { return {}; }
  constexpr Node operator*() const { return static_cast<Node>(std::countr_zero(bits_)); }
  constexpr void operator++() { bits_ &= bits_ - 1; }

 private:
  constexpr explicit NodeSet(std::uint64_t bits) : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

}  // namespace redlock::core
