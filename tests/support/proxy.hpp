#pragma once

#include <chrono>
#include <memory>
#include <string>

namespace redlock::support {

/// A TCP proxy in front of one server, which makes the link slow or cuts it. Any thread may control it.
class Proxy {
 public:
  /// On loopback, as its server is.
  explicit Proxy(int server_port);

  /// For containers. `listen_host` is "127.0.0.1" or "0.0.0.0".
  Proxy(const std::string& listen_host, const std::string& server_host, int server_port);

  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  int port() const;
  std::string address() const;

  /// Holds every byte back for this long, in each direction, and at random for up to `jitter` more.
  void delay(std::chrono::microseconds each_way, std::chrono::microseconds jitter = {});

  /// A partition: connections stay open and new ones are accepted, but nothing passes until `heal`.
  void cut();
  void heal();

  /// Makes the open connections half-open for good: they swallow everything. New ones work.
  void abandon_connections();

  /// The same, for only those open connections that have sent SUBSCRIBE.
  void abandon_subscriptions();

  /// Closes the open connections, and drops what they had in transit.
  void reset_connections();

 private:
  class Relay;
  std::unique_ptr<Relay> relay_;
};

}  // namespace redlock::support
