#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "base/assert.hpp"
#include "protocol/node_set.hpp"

namespace redlock::core {

/// Where a question to the nodes stands.
enum class Outcome {
  won,      ///< A quorum is in favour.
  lost,     ///< No quorum can be, whatever the nodes that have not answered will say.
  pending,  ///< That depends on the nodes that have not answered.
};

/// A majority of the configured nodes, whatever their health. Any two quorums share a node, and every guarantee rests
/// on that.
class Quorum {
 public:
  constexpr explicit Quorum(std::size_t node_count) : node_count_(node_count) {}

  constexpr std::size_t size() const { return (node_count_ / 2) + 1; }
  constexpr NodeSet all_nodes() const { return NodeSet::first(node_count_); }

  constexpr bool is_met_by(std::size_t count) const { return count >= size(); }
  constexpr bool is_met_by(NodeSet nodes) const { return is_met_by(nodes.size()); }

  /// Whether the other nodes are too few for a quorum.
  constexpr bool is_ruled_out_by(std::size_t count) const { return !is_met_by(node_count_ - count); }
  constexpr bool is_ruled_out_by(NodeSet nodes) const { return is_ruled_out_by(nodes.size()); }

  constexpr Outcome outcome(NodeSet in_favour, NodeSet undecided) const {
    if (is_met_by(in_favour)) {
      return Outcome::won;
    }
    return is_met_by(in_favour | undecided) ? Outcome::pending : Outcome::lost;
  }

  /// Ranks the nodes by `order` on `value_of(node)`, and returns the value of the node that completes a quorum. With
  /// `std::greater` that is the highest value that a quorum has reached, so no minority can push it up. `nodes` must be
  /// a quorum.
  template <class ValueOf, class Order>
  auto deciding_value(NodeSet nodes, ValueOf value_of, Order order) const {
    REDLOCK_ASSERT(is_met_by(nodes));
    std::array<decltype(value_of(Node{})), max_nodes> values;
    values[size() - 1] = {};  // GCC 16 cannot see that a quorum fills this place.
    auto* end = values.data();
    for (const Node node : nodes) {
      *end++ = value_of(node);
    }
    std::nth_element(values.data(), &values[size() - 1], end, order);
    return values[size() - 1];
  }

 private:
  std::size_t node_count_;
};

}  // namespace redlock::core
