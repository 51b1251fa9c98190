#pragma once

#include <string_view>

#include "redlock/error.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// How a client decides that a dead holder's lease is over. Redis expires keys by its wall clock, which can step. So in
/// every mode but `classic`, a lease also has a *record* on each node: a second key, which never expires.
enum class Expiry {
  /// The lease is over when its keys have expired, so a forward step of one node's clock can give two holders. As with
  /// `confirmed`, a call can outlast its `wait` on nodes that no client has watched yet.
  classic,

  /// The lease is over when its keys have expired and clients have watched its record go unrenewed for its `ttl`, so no
  /// wall clock matters. If the client has had no chance to watch, its call *stays*: it goes on past its `wait` to
  /// watch, for at most `max_ttl` plus drift. A call also stays to wait out the restart guard of nodes that no client
  /// has watched yet.
  confirmed,

  /// As safe as `confirmed`, but no call stays. So a process that tries once and exits gets a dead holder's lock only
  /// if another client has done the watching.
  watched,
};

/// The enumerator's name, such as "confirmed".
REDLOCK_API const char* to_string(Expiry expiry) noexcept;

/// Reads an enumerator's name, in any letter case. Anything else gives `invalid_argument`.
[[nodiscard]] REDLOCK_API Result<Expiry> parse_expiry(std::string_view text);

}  // namespace redlock
