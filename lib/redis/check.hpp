#pragma once

// The commands that show whether a node's memory is whole: in each health check, and after each batch of votes.

#include <cstddef>

#include "protocol/commands.hpp"
#include "protocol/config.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

/// The script, and with the guard on the counters of INFO. Those come last, so that they count every command that could
/// have brought back the stamp that the script has read.
void encode_check(const core::Check& check, const core::Rules& rules, const core::Config& config, Writer& out);

/// Adds the script's reply to `health`. What cannot be read is left out.
void decode_check(const Value& value, core::Health& health);

inline constexpr std::size_t memory_replies = 2;

void encode_memory_reading(const core::Rules& rules, const core::Config& config, Writer& out);

/// Adds one of the replies to `memory`. `index` says which.
void decode_memory(std::size_t index, const Value& value, core::Memory& memory);

}  // namespace redlock::redis
