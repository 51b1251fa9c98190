#pragma once

// Turns what callers wrote into what the protocol takes, or into an `invalid_argument` that says what to change.

#include <string>
#include <vector>

#include "protocol/config.hpp"
#include "protocol/request.hpp"
#include "redlock/options.hpp"

namespace redlock::client {

/// `nodes` are the labels of the addresses.
Result<protocol::Config> make_config(const Options& options, std::vector<std::string> nodes);

/// `request` comes with its kind, names and permits, and is completed from `options`.
Result<void> complete_request(protocol::Request& request, const LockOptions& options, const protocol::Config& config);

Result<void> check_name(std::string_view name);
Result<void> check_ttl(protocol::Millis ttl, const protocol::Config& config);

}  // namespace redlock::client
