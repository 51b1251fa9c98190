#pragma once

// The texts by which the nodes tell attempts and waiters apart. docs/format.md gives their forms.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/entropy.hpp"
#include "protocol/request.hpp"

namespace redlock::core {

/// "<128 random bits, in hex>:<host>:<pid>:<milliseconds since 1970>". `owner` is "<host>:<pid>".
std::string make_token(Entropy& entropy, std::string_view owner, NodeTime now);

/// A caller's place in a queue. Every node sorts tickets by their text, and so by arrival.
struct Ticket {
  NodeTime arrival = 0;
  Kind kind = Kind::exclusive;
  std::uint64_t client = 0;
  std::uint64_t waiter = 0;  ///< Tells the calls of one client apart.
  std::size_t count = 1;     ///< How many names or permits it wants.

  /// "<arrival, 16 digits>:<r or w>:<client, 16 digits>:<waiter>", and "*<count>" if that is above 1. The scripts read
  /// it by position.
  std::string text() const;

  static std::optional<std::uint64_t> waiter_in(std::string_view text);
};

}  // namespace redlock::core
