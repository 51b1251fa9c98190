#pragma once

#include "net/loop.hpp"
#include "protocol/time.hpp"

namespace redlock::redis {

inline protocol::Instant now() { return protocol::Instant(net::now()); }

}  // namespace redlock::redis
