#pragma once

// The texts by which the nodes tell attempts and waiters apart. docs/format.md gives their forms.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/entropy.hpp"
#include "base/text.hpp"
#include "protocol/request.hpp"

namespace redlock::core {

/// "<128 random bits, in hex>:<host>:<pid>:<milliseconds since 1970>". `owner` is "<host>:<pid>".
std::string make_token(Entropy& entropy, std::string_view owner, NodeTime now);

/// The process that made a token, and when. Nothing for another library's token.
std::optional<Holder::Owner> owner_of(std::string_view token);

/// Reads a number of `Unit`s since 1970, and the colon after it. Nothing if it is beyond what the clock's type holds.
template <class Unit>
std::optional<std::chrono::system_clock::time_point> take_time(std::string_view& text) {
  const Unit time(take_number(text, ':'));
  const bool is_in_range = time.count() >= 0 && time <= std::chrono::seconds(8'000'000'000);
  return is_in_range ? std::optional<std::chrono::system_clock::time_point>(time) : std::nullopt;
}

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
