#pragma once

#include <string_view>

#include "redlock/error.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// Who says that a dead holder's lease is over. Redis expires keys by its wall clock, so with all but `classic` a lease
/// also has a record on each node, which no clock removes.
enum class Expiry {
  /// Its keys have expired. One node's clock that steps forward can give two holders.
  classic,

  /// Its keys have expired, and the caller's wall clock agrees, or a client has watched the lease stand still. It takes
  /// a wrong clock on a node and a wrong clock on a client to give two holders.
  confirmed,

  /// Its keys have expired, and a client has watched the lease stand still for its `ttl`. No wall clock matters. A
  /// process that tries once and exits cannot watch, so give it a `wait` above `max_ttl`.
  watched,
};

/// The enumerator's name, such as "confirmed".
REDLOCK_API const char* to_string(Expiry expiry) noexcept;

/// Reads an enumerator's name, in any letter case. Anything else gives `invalid_argument`.
[[nodiscard]] REDLOCK_API Result<Expiry> parse_expiry(std::string_view text);

}  // namespace redlock
