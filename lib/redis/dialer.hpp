#pragma once

#include <functional>
#include <optional>

#include "net/errand.hpp"
#include "net/stream.hpp"
#include "redis/address.hpp"

namespace redlock::redis {

/// How to reach one node.
struct Target {
  Address address;
  TlsOptions tls;
  CredentialSource credentials;
  net::Resolver resolver;
};

/// What a connection needs that may have changed since the last one.
struct Directions {
  net::Route route;
  Credentials credentials;
};

/// Works out the directions to a node, off the I/O thread if that could block.
class Dialer {
 public:
  using Done = std::function<void(net::Outcome<Directions>)>;

  Dialer(net::Loop& loop, Target target, Done done);

  /// May call back before it returns. A look-up that is still running is waited for, not started again.
  void dial();

  /// Starts the next try at the host's next address, so that one that swallows packets does not hide the rest.
  void skip_address() { ++first_; }

  const Address& address() const { return target_.address; }

 private:
  void finish(net::Outcome<Directions> directions);

  net::Loop& loop_;
  Target target_;
  Done done_;
  std::optional<net::Errand<net::Outcome<Directions>>> errand_;
  std::size_t first_ = 0;
};

}  // namespace redlock::redis
