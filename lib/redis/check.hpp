#pragma once

// The script of a health check, which keeps the stamp and exchanges notes.

#include "core/config.hpp"
#include "core/messages.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

void encode_check(const core::Check& check, const core::Config& config, Writer& out);

/// Adds the stamp and the notes to `health`. What cannot be read is left out.
void decode_check(const Value& value, core::Health& health);

/// The id in the reply to a GET of the stamp, or 0.
std::uint64_t stamp_id(const Value& value);

}  // namespace redlock::redis
