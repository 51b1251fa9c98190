#pragma once

#include <functional>
#include <optional>

#include "address/address.hpp"
#include "net/background_job.hpp"
#include "net/stream.hpp"

namespace redlock::detail {

/// How to reach one node.
struct Target {
  address::Address address;
  TlsOptions tls;
  std::shared_ptr<const CredentialSource> credentials;  ///< Null if the address has them all.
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

  /// Calls back from the loop. A look-up that is still running is waited for, and not started again.
  void dial() { start_.trigger(); }

  /// Starts the next try at the host's next address, so that one that swallows packets does not hide the rest.
  void skip_address() { ++first_; }

  const address::Address& address() const { return target_.address; }

 private:
  void start();
  void finish(net::Outcome<Directions> directions);

  net::Loop& loop_;
  Target target_;
  Done done_;
  net::IoEvent start_{loop_, -1, net::IoEvent::For::reading, [this] { start(); }};
  std::optional<net::BackgroundJob<net::Outcome<Directions>>> job_;
  std::size_t first_ = 0;
};

}  // namespace redlock::detail
