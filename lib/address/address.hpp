#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "redlock/error.hpp"
#include "redlock/options.hpp"

namespace redlock::address {

struct Address {
  std::string host{};  ///< Lower case, without brackets. Empty for a Unix socket.
  std::uint16_t port = 6379;
  std::string socket_path{};
  bool tls = false;
  int database = 0;
  Credentials credentials{};
  TlsOptions tls_options{};  ///< Those that the address itself gives.

  /// What names the server in messages: no credentials, no database, and nothing that a terminal would act on.
  std::string label() const;

  /// The address's own TLS options, and the client's where it has none.
  TlsOptions tls_options_over(const TlsOptions& client) const;
};

/// Reads the forms in docs/settings.md, and checks that there are from 1 to 64 distinct servers. An error names an
/// address by its position alone, since any part of a malformed one may be a password.
Result<std::vector<Address>> parse_addresses(const std::vector<std::string>& entries);

}  // namespace redlock::address
