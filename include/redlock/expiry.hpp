#pragma once

#include <string_view>

#include "redlock/error.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// Who says that a dead holder's lease is over. Redis expires keys by its wall clock, so with all but `classic` a lease
/// also has a record on each node, which no clock removes.
enum class Expiry {
  /// Its keys have expired. One node's clock that steps forward can give two holders. Its calls stay for
  /// nodes that nobody has watched, as those of `confirmed` do.
  classic,

  /// Its keys have expired, and clients have watched the lease stand still for its `ttl`. No wall clock matters. A
  /// client that has had no chance to watch *stays* past its `wait` to do so, for at most `max_ttl` plus drift. It
  /// stays for nodes that nobody has watched yet, too.
  confirmed,

  /// As safe as `confirmed`, but no call stays. So a process that tries once and exits needs another one to watch.
  watched,
};

/// The enumerator's name, such as "confirmed".
REDLOCK_API const char* to_string(Expiry expiry) noexcept;

/// Reads an enumerator's name, in any letter case. Anything else gives `invalid_argument`.
[[nodiscard]] REDLOCK_API Result<Expiry> parse_expiry(std::string_view text);

}  // namespace redlock
