#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "net/failure.hpp"

namespace redlock::net {

struct Endpoint {
  sockaddr_storage address{};
  socklen_t size = 0;
};

/// Finds the addresses of a host. It may block, and is called from several threads at once.
using Resolver = std::function<Outcome<std::vector<Endpoint>>(const std::string& host, std::uint16_t port)>;

/// getaddrinfo, so that names mean what they mean to every other program on the machine.
Outcome<std::vector<Endpoint>> system_resolver(const std::string& host, std::uint16_t port);

/// Nothing if `host` is a name, and not an IPv4 or IPv6 address. It never blocks.
std::optional<Endpoint> numeric_endpoint(const std::string& host, std::uint16_t port);

/// Nothing if the path is too long for a socket.
std::optional<Endpoint> unix_endpoint(const std::string& path);

}  // namespace redlock::net
