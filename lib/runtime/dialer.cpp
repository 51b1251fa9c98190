#include "runtime/dialer.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "net/fork.hpp"

namespace redlock::detail {
namespace {

std::optional<net::Endpoint> fixed_endpoint(const address::Address& address) {
  return address.host.empty() ? net::unix_endpoint(address.socket_path)
                              : net::numeric_endpoint(address.host, address.port);
}

net::Outcome<Credentials> current_credentials(const Target& target) {
  Credentials credentials = target.address.credentials;
  if (!target.credentials) {
    return credentials;
  }
  try {
    // Each call gets a copy of its own, since several run at once. Making the copy runs user code too.
    const Result<Credentials> fresh = CredentialSource(*target.credentials)(target.address.label());
    if (!fresh) {
      return tl::unexpected(net::Failure{"there are no credentials for it: " + core::printable(fresh.error().message()),
                                         fresh.error().code() != Errc::unavailable});
    }
    credentials.user = fresh->user.empty() ? credentials.user : fresh->user;
    credentials.password = fresh->password.empty() ? credentials.password : fresh->password;
    return credentials;
  } catch (...) {
    return tl::unexpected(net::Failure{"the source of its credentials threw an exception"});
  }
}

net::Outcome<Directions> find_directions(const Target& target, const net::KeepOwner& keep_owner) {
  const address::Address& address = target.address;
  const std::optional<net::Endpoint> fixed = fixed_endpoint(address);
  auto endpoints = fixed ? std::vector{*fixed} : target.resolver(address.host, address.port);
  if (!endpoints) {
    return tl::unexpected(endpoints.error());
  }
  auto credentials = current_credentials(target);
  if (!credentials) {
    return tl::unexpected(credentials.error());
  }
  Directions directions{.route = {.endpoints = std::move(*endpoints), .tls = {}},
                        .credentials = std::move(*credentials)};
  if (address.tls) {
    const TlsOptions options = address.tls_options_over(target.tls);
    const net::Outcome<net::TlsFiles> files = net::TlsFiles::read(options);
    if (!files) {
      return tl::unexpected(files.error());
    }
    const net::ForkDelay delay(net::ForkDelay::Work::cryptography);
    // OpenSSL frees its tables at exit, so no thread may be left inside it.
    if (!keep_owner()) {
      return tl::unexpected(net::Failure{});
    }
    auto tls = net::TlsContext::create(options, *files, address.host);
    net::free_tls_state_of_thread();
    if (!tls) {
      return tl::unexpected(tls.error());
    }
    directions.route.tls = std::move(*tls);
  }
  return directions;
}

}  // namespace

Dialer::Dialer(net::Loop& loop, Target target, Done done)
    : loop_(loop), target_(std::move(target)), done_(std::move(done)) {}

void Dialer::start() {
  if (job_) {
    return;
  }
  if (!target_.address.tls && !target_.credentials && fixed_endpoint(target_.address)) {
    finish(find_directions(target_, {}));
    return;
  }
  try {
    job_.emplace(
        loop_, [target = target_](const net::KeepOwner& keep_owner) { return find_directions(target, keep_owner); },
        [this](std::future<net::Outcome<Directions>> directions) {
          job_.reset();
          finish(directions.get());
        });
  } catch (const std::system_error& error) {
    finish(tl::unexpected(net::Failure{std::string("this process is out of threads or descriptors: ") + error.what()}));
  }
}

void Dialer::finish(net::Outcome<Directions> directions) {
  if (directions && !directions->route.endpoints.empty()) {
    auto& endpoints = directions->route.endpoints;
    std::ranges::rotate(endpoints, endpoints.begin() + static_cast<std::ptrdiff_t>(first_ % endpoints.size()));
  }
  done_(std::move(directions));
}

}  // namespace redlock::detail
