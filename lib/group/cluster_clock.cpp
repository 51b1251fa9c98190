#include "group/cluster_clock.hpp"

#include <algorithm>
#include <chrono>
#include <functional>

namespace redlock::core {
namespace {

NodeTime micros(Instant at) { return std::chrono::floor<std::chrono::microseconds>(at.time_since_epoch()).count(); }

}  // namespace

void ClusterClock::on_reading(Node node, NodeTime time, Instant asked, Instant now) {
  // A reading may be wrong by a quarter of max_ttl. The round trip uses up part of that, and the reading is trusted
  // until drift may have used up the rest.
  const Duration spare = std::max((Duration(config_.max_ttl) / 4) - (now - asked), Duration::zero());
  const Instant trusted_until = now + scaled(spare, 1 / std::max(config_.drift_factor, 0.001));
  // A reading that was too slow to be trusted does not replace one that still is.
  Reading& reading = readings_[node];
  if (trusted_until > now || reading.trusted_until <= now) {
    reading = {.offset = time - micros(now), .trusted_until = trusted_until};
  }
}

NodeTime ClusterClock::roughly(NodeSet nodes, Instant at) const {
  const auto offset_of = [this](Node node) { return readings_[node].offset; };
  return std::max<NodeTime>(micros(at) + config_.quorum().deciding_value(nodes, offset_of, std::greater{}), 1);
}

std::optional<NodeTime> ClusterClock::surely(NodeSet nodes, Instant now) const {
  const NodeSet trusted = nodes.where([&](Node node) { return now < readings_[node].trusted_until; });
  return config_.quorum().is_met_by(trusted) ? std::optional(roughly(trusted, now)) : std::nullopt;
}

}  // namespace redlock::core
