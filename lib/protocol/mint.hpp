#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "protocol/actions.hpp"
#include "protocol/config.hpp"
#include "protocol/entropy.hpp"

namespace redlock::protocol {

/// Makes the tokens and tickets that a client stores on the nodes.
class Mint {
 public:
  Mint(const Config& config, Entropy& entropy);

  /// "<128 random bits, in hex>:<host>:<pid>:<milliseconds since 1970>".
  std::string token(NodeTime now);

  /// "<arrival, 16 digits>:<r or w>:<client, 16 digits>:<call>". The scripts read it by position.
  std::string ticket(NodeTime arrival, Kind kind, Id call) const;
  static std::optional<Id> call_of(std::string_view ticket);

  std::string wake_channel() const;

 private:
  const Config& config_;
  Entropy& entropy_;
  std::string client_;
};

}  // namespace redlock::protocol
