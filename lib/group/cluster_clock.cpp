#include "group/cluster_clock.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "base/assert.hpp"

namespace redlock::core {
namespace {

NodeTime micros(Instant at) { return std::chrono::floor<std::chrono::microseconds>(at.time_since_epoch()).count(); }

}  // namespace

void ClusterClock::on_reading(Node node, NodeTime time, Instant asked, Instant now) {
  // The round trip takes part of the allowed error. The reading is trusted until drift may have taken the rest.
  const Duration spare = std::max((Duration(config_.max_ttl) / 4) - (now - asked), Duration::zero());
  const Instant trusted_until = now + scaled(spare, 1 / std::max(config_.drift_factor, 0.001));
  Reading& reading = readings_[node];
  if (trusted_until > now || reading.trusted_until <= now) {
    reading = {.offset = time - micros(now), .trusted_until = trusted_until};
  }
}

NodeTime ClusterClock::roughly(NodeSet nodes, Instant at) const {
  REDLOCK_ASSERT(nodes.size() >= config_.quorum());
  std::array<NodeTime, max_nodes> offsets;
  NodeTime* end = offsets.data();
  for (const Node node : nodes) {
    *end++ = readings_[node].offset;
  }
  NodeTime* const reached = &offsets[config_.quorum() - 1];
  std::nth_element(offsets.data(), reached, end, std::greater{});
  return std::max<NodeTime>(micros(at) + *reached, 1);
}

std::optional<NodeTime> ClusterClock::surely(NodeSet nodes, Instant now) const {
  NodeSet trusted;
  for (const Node node : nodes) {
    if (now < readings_[node].trusted_until) {
      trusted.add(node);
    }
  }
  if (trusted.size() < config_.quorum()) {
    return std::nullopt;
  }
  return roughly(trusted, now);
}

}  // namespace redlock::core
