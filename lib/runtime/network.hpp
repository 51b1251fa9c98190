#pragma once

#include <memory>
#include <vector>

#include "address/address.hpp"
#include "net/endpoint.hpp"
#include "runtime/transport.hpp"

namespace redlock::detail {

/// Real Redis servers, on a libevent loop.
std::unique_ptr<Transport> network_transport(const std::vector<address::Address>& addresses, const Options& options,
                                             const net::Resolver& resolver);

}  // namespace redlock::detail
