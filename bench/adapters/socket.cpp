#include "adapters/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <charconv>
#include <stdexcept>

namespace redlock::bench {

int loopback_port(const std::string& address) {
  constexpr std::string_view scheme = "redis://";
  const std::string_view rest = std::string_view(address).substr(address.starts_with(scheme) ? scheme.size() : 0);
  if (rest.starts_with("127.0.0.1:") || rest.starts_with("localhost:")) {
    const std::string_view digits = rest.substr(rest.find(':') + 1);
    std::uint16_t port = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
    if (error == std::errc{} && end == digits.end()) {
      return port;
    }
  }
  throw std::invalid_argument("the benchmark needs servers of the form 127.0.0.1:port, with no password");
}

Socket::Socket(const std::string& address)
    : descriptor_(net::Descriptor::checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
  const int on = 1;
  setsockopt(descriptor(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  sockaddr_in peer{};
  peer.sin_family = AF_INET;
  peer.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  peer.sin_port = htons(static_cast<std::uint16_t>(loopback_port(address)));
  if (connect(descriptor(), reinterpret_cast<sockaddr*>(&peer), sizeof peer) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to " + address);
  }
}

void Socket::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size < 0) {
      throw std::system_error(errno, std::generic_category(), "send");
    }
    bytes.remove_prefix(static_cast<std::size_t>(size));
  }
}

std::string_view Socket::receive(std::span<char> buffer) const {
  const ssize_t size = recv(descriptor(), buffer.data(), buffer.size(), 0);
  if (size <= 0) {
    throw std::runtime_error("a server closed its connection");
  }
  return {buffer.data(), static_cast<std::size_t>(size)};
}

}  // namespace redlock::bench
