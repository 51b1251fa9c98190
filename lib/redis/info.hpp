#pragma once

#include <optional>
#include <string_view>

#include "protocol/messages.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

/// The value of one line of INFO, or empty.
std::string_view info_field(std::string_view info, std::string_view name);

/// Nothing if the text lacks what the vetting needs.
std::optional<protocol::ServerInfo> parse_info(std::string_view info);

/// Reads the reply to TIME.
std::optional<protocol::NodeTime> parse_time(const redisReply& reply);

}  // namespace redlock::redis
