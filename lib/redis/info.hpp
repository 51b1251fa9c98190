#pragma once

#include <optional>
#include <string_view>

#include "protocol/health.hpp"
#include "protocol/trouble.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

/// The value of one line of INFO, or empty.
std::string_view info_field(std::string_view info, std::string_view name);

/// Nothing if the text lacks what the vetting needs.
std::optional<core::ServerInfo> parse_info(std::string_view info);

/// Reads INFO commandstats. A command that it does not list has not been called.
core::RiskyCalls parse_risky_calls(std::string_view counters);

/// Why the server with this INFO can never be a node, if it is a Sentinel, a proxy or too old.
std::optional<core::Fault> find_wrong_kind(std::string_view info);

/// Reads the score of a sorted set as a whole number from 0 to 2^53. A missing one is 0.
std::int64_t parse_score(const Value& score);

/// Reads the reply to TIME.
std::optional<core::NodeTime> parse_time(const Value& reply);

}  // namespace redlock::redis
