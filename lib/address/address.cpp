#include "address/address.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace redlock::address {
namespace {

// Labels are kept in metrics and in notes, so a path is encoded only if it cannot be printed as it is.
std::string printable_path(const std::string& path) {
  const auto quotes = std::ranges::count(path, '"') + std::ranges::count(path, '\\');
  if (std::ssize(fmt::format("{:?}", path)) == std::ssize(path) + quotes + 2) {
    return path;
  }
  std::string encoded;
  for (const char c : path) {
    encoded += c < ' ' || c > '~' ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
  }
  return encoded;
}

}  // namespace

std::string Address::label() const {
  if (host.empty()) {
    return "unix://" + printable_path(socket_path);
  }
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

TlsOptions Address::tls_options_over(const TlsOptions& client) const {
  const TlsOptions& identity = tls_options.cert_file.empty() ? client : tls_options;
  return {.ca_file = tls_options.ca_file.empty() ? client.ca_file : tls_options.ca_file,
          .cert_file = identity.cert_file,
          .key_file = identity.key_file,
          .server_name = tls_options.server_name.empty() ? client.server_name : tls_options.server_name};
}

}  // namespace redlock::address
