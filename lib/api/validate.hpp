#pragma once

// Turns what callers wrote into what the core takes, or into an `invalid_argument` that says what to change.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "protocol/config.hpp"
#include "protocol/request.hpp"
#include "redlock/export.hpp"
#include "redlock/options.hpp"

namespace redlock::detail {

/// `nodes` are the labels of the addresses.
REDLOCK_INTERNAL_API Result<core::Config> make_config(const Options& options, std::vector<std::string> nodes);

/// `request` comes with its kind, names, count and permits, and is completed from `options`.
Result<void> complete_request(core::Request& request, const LockOptions& options, const core::Config& config);

/// The same for one of the partitions. It is the only permit that has a fence.
Result<void> complete_partition_request(core::Request& request, LockOptions options, const core::Config& config);

REDLOCK_INTERNAL_API Result<void> check_name(std::string_view name);
Result<void> check_ttl(core::Millis ttl, const core::Config& config);
Result<void> check_timeout(core::Millis timeout);
Result<void> check_watch(std::string_view name, int permits);
Result<void> check_partitions(std::string_view name, int count);
Result<void> check_fence(std::int64_t fence);
Result<void> check_token_release(std::string_view name, std::string_view token, core::Millis delay);

/// Gives the call the error of a failed check. It is still submitted, so that it ends in the same way as any other.
template <class Call>
std::shared_ptr<Call> fail_unless(const Result<void>& checked, std::shared_ptr<Call> call) {
  if (!checked) {
    call->error = checked.error();
  }
  return call;
}

}  // namespace redlock::detail
