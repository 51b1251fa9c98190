#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/config.hpp"
#include "protocol/request.hpp"

namespace redlock::core {

/// Yields 64 random bits: from the system in a client, from the seed in the simulator.
using Entropy = std::function<std::uint64_t()>;

/// Makes the tokens and tickets that a client stores on the nodes.
class Tokens {
 public:
  Tokens(const Config& config, Entropy& entropy);

  /// "<128 random bits, in hex>:<host>:<pid>:<milliseconds since 1970>".
  std::string token(NodeTime now);

  /// "<arrival, 16 digits>:<r or w>:<client, 16 digits>:<waiter>", and "*<count>" if it is for several names or
  /// permits. The scripts read it by position.
  std::string ticket(NodeTime arrival, Kind kind, std::uint64_t waiter, std::size_t count = 1) const;
  static std::optional<std::uint64_t> waiter_of(std::string_view ticket);

  /// Where the nodes publish this client's tickets when it is their turn.
  std::string wake_channel() const;

  std::uint64_t client() const { return client_; }

 private:
  const Config& config_;
  Entropy& entropy_;
  std::uint64_t client_;
};

}  // namespace redlock::core
