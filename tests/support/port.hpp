#pragma once

#include <string>

namespace redlock::support {

/// A loopback port that stays reserved while its server is down, so that no other test is ever given it. The server
/// must set SO_REUSEADDR. With nothing listening, connections are refused.
class Port {
 public:
  Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  int number() const { return number_; }

  /// "127.0.0.1:<number>".
  std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  int socket_;
  int number_ = 0;
};

}  // namespace redlock::support
