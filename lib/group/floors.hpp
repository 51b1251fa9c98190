#pragma once

#include <vector>

#include "protocol/commands.hpp"

namespace redlock::core {

class Context;

/// Carries the other nodes' fence floors to a node that is guarded, and so may have lost its own. Without that, a
/// rolling restart would lose every floor, and fences would fall if the nodes' clocks had been set back.
class Floors {
 public:
  Floors(const Context& context, std::size_t nodes) : context_(context), highest_(nodes) {}

  void on_health(Node node, const Health& health);

  /// Adds the floor to a health check, if the node needs one. It goes with the watched time that will end the node's
  /// guard, and rests on what the others said last, so one that is down holds nothing up.
  void tell(Node node, Check& check) const;

 private:
  const Context& context_;
  std::vector<NodeTime> highest_;  ///< Of each node's floors, for any name.
};

}  // namespace redlock::core
