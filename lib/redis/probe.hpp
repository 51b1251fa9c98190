#pragma once

// The commands with which `diagnose` learns how a node is set up. None of them changes anything.

#include <vector>

#include "protocol/config.hpp"
#include "protocol/health.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

void encode_probe(const core::Config& config, Writer& out);
std::size_t probe_replies();
core::Settings decode_probe(const std::vector<Value>& replies, std::string_view key_prefix);

}  // namespace redlock::redis
