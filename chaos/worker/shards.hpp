#pragma once

#include <chrono>
#include <redlock/client.hpp>

namespace chaos {

/// Shares the partitions with the other workers for as long as "share" is ordered, and pays within each one it owns.
[[noreturn]] void share_partitions(const redlock::Client& client, std::chrono::milliseconds ttl);

}  // namespace chaos
