#pragma once

#include <memory>
#include <vector>

#include "client/transport.hpp"
#include "net/endpoint.hpp"
#include "redis/address.hpp"

namespace redlock::client {

/// Real Redis servers, on a libevent loop.
std::unique_ptr<Transport> network_transport(const std::vector<redis::Address>& addresses, const Options& options,
                                             const net::Resolver& resolver);

}  // namespace redlock::client
