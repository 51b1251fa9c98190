#pragma once

// The service that the leader runs: a caller sends one line, an order, and gets the fence under which it was taken.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace matching {

using boost::asio::ip::tcp;

/// A free port on loopback. It outlives the terms, so the address that a candidate publishes stays its own.
struct Door {
  std::string address() const;

  boost::asio::io_context io;
  tcp::acceptor listener{io, {boost::asio::ip::address_v4::loopback(), 0}};
};

/// Serves one term. Destroying it drops the calls that are still open.
class Desk {
 public:
  Desk(Door& door, std::int64_t fence);

  void serve_until(const std::stop_token& stop);

  /// Takes no new calls, and returns when the open ones have ended, or when `stop` fires.
  void drain_until(const std::stop_token& stop);

 private:
  void accept_next();

  boost::asio::io_context io_;
  tcp::acceptor listener_;
  std::string reply_;
};

/// Empty unless the text is exactly what `Door::address` gives, so that nobody can send us to another host.
std::optional<tcp::endpoint> parse_address(std::string_view text);

/// The fence under which the desk there took the order. Empty if it gave no such answer.
std::optional<std::int64_t> place_order(const tcp::endpoint& desk, std::string_view order);

}  // namespace matching
