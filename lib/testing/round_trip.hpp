#pragma once

#include <vector>

#include "protocol/batch.hpp"
#include "protocol/config.hpp"
#include "testing/memory_node.hpp"

namespace redlock::testing {

struct RoundTrip {
  core::BatchReply answer{};
  std::vector<MemoryNode::Message> messages{};
};

/// Runs a batch as a connection would: through the shipped encoder, the node, and the shipped reader and decoder.
/// The batch must have a command. It throws `std::logic_error` if those do not understand each other.
RoundTrip round_trip(MemoryNode& node, const core::Batch& batch, const core::Config& config, core::NodeTime now);

}  // namespace redlock::testing
