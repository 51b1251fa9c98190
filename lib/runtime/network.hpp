#pragma once

#include <memory>
#include <vector>

#include "net/endpoint.hpp"
#include "redis/address.hpp"
#include "runtime/transport.hpp"

namespace redlock::detail {

/// Real Redis servers, on a libevent loop.
std::unique_ptr<Transport> network_transport(const std::vector<redis::Address>& addresses, const Options& options,
                                             const net::Resolver& resolver);

}  // namespace redlock::detail
