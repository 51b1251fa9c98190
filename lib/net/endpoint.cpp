#include "net/endpoint.hpp"

#include <netdb.h>
#include <sys/un.h>

#include <cstring>
#include <memory>

#include "net/fork.hpp"

namespace redlock::net {
namespace {

Outcome<std::vector<Endpoint>> look_up(const std::string& host, std::uint16_t port, int flags) {
  addrinfo hints{};
  hints.ai_flags = flags | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first); error != 0) {
    return tl::unexpected(Failure{std::string("its name cannot be resolved: ") + gai_strerror(error)});
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<Endpoint> endpoints;
  for (const addrinfo* entry = first; entry; entry = entry->ai_next) {
    Endpoint& endpoint = endpoints.emplace_back();
    std::memcpy(&endpoint.address, entry->ai_addr, entry->ai_addrlen);
    endpoint.size = entry->ai_addrlen;
  }
  return endpoints;
}

}  // namespace

Outcome<std::vector<Endpoint>> system_resolver(const std::string& host, std::uint16_t port) {
  const ForkDelay delay(ForkDelay::Work::look_up);
  return look_up(host, port, 0);
}

std::optional<Endpoint> numeric_endpoint(const std::string& host, std::uint16_t port) {
  const auto endpoints = look_up(host, port, AI_NUMERICHOST);
  return endpoints ? std::optional(endpoints->front()) : std::nullopt;
}

std::optional<Endpoint> unix_endpoint(const std::string& path) {
  sockaddr_un address{};
  if (path.size() >= sizeof address.sun_path) {
    return std::nullopt;
  }
  address.sun_family = AF_UNIX;
  path.copy(&address.sun_path[0], path.size());
  Endpoint endpoint{.size = sizeof address};
  std::memcpy(&endpoint.address, &address, sizeof address);
  return endpoint;
}

}  // namespace redlock::net
