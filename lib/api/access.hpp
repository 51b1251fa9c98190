#pragma once

#include <memory>
#include <stop_token>
#include <utility>

#include "net/endpoint.hpp"
#include "redlock/client.hpp"
#include "redlock/election.hpp"
#include "redlock/partitions.hpp"

namespace redlock::detail {

/// The way into the public classes for the rest of the library, and for its tests.
struct Access {
  /// `Client::open`, with the name look-up replaced.
  static Result<Client> open(const Options& options, const net::Resolver& resolver);

  static Client make_client(std::shared_ptr<Runtime> runtime) { return Client(std::move(runtime)); }
  static Runtime& runtime_of(const Client& client) { return *client.runtime_; }
  static std::shared_ptr<Runtime> share_of(const Client& client) { return client.runtime_; }

  static Lease make_lease(std::shared_ptr<Runtime> runtime, std::shared_ptr<void> holding) {
    return {std::move(runtime), std::move(holding)};
  }

  /// Whether this process is a forked child of the one that took the lease.
  static bool is_inherited(const Lease& lease);

  /// Fires once `lost()` is set, and ahead of the user's callbacks on that, which may be slow.
  static std::stop_token first_to_hear_of_loss(const Lease& lease);

  /// Takes the lease out of a term, and does not resign.
  static Lease lease_of(Term term);

  /// The partition's `ended()` goes on working.
  static Lease take_lease(Partition& partition);

  /// The partition ends when either `end` or `stop` fires.
  static Partition make_partition(Lease lease, const std::stop_token& stop, std::stop_source end);
};

}  // namespace redlock::detail
