#pragma once

#include <memory>
#include <utility>

#include "net/endpoint.hpp"
#include "redlock/client.hpp"

namespace redlock::client {

/// The way into the public classes for the rest of the library, and for its tests.
struct Access {
  /// `Client::open`, with the name look-up replaced.
  static Result<Client> open(const Options& options, const net::Resolver& resolver);

  static Client make_client(std::shared_ptr<Core> core) { return Client(std::move(core)); }
  static Core& core_of(const Client& client) { return *client.core_; }

  static Lease make_lease(std::shared_ptr<Core> core, std::shared_ptr<LeaseState> state) {
    return {std::move(core), std::move(state)};
  }
};

}  // namespace redlock::client
