#include "protocol/cluster_clock.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace redlock::protocol {
namespace {

NodeTime micros(Instant at) { return std::chrono::floor<std::chrono::microseconds>(at.time_since_epoch()).count(); }

}  // namespace

void ClusterClock::on_checkup(Node node, const Checkup& checkup, Instant now) {
  // What the round trip leaves of the allowed error is there for drift to use up.
  const Duration spare = std::max((Duration(config_.max_ttl) / 4) - (now - checkup.asked), Duration::zero());
  const Instant trusted_until = now + scaled(spare, 1 / std::max(config_.drift_factor, 0.001));
  Reading& reading = readings_[node];
  if (trusted_until > now || reading.trusted_until <= now) {
    reading = {.offset = checkup.time - micros(now), .trusted_until = trusted_until};
  }
}

NodeTime ClusterClock::roughly(NodeSet nodes, Instant at) const {
  std::array<NodeTime, max_nodes> offsets{};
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

}  // namespace redlock::protocol
