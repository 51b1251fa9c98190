#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace redlock {

enum class LockKind { exclusive, shared, permit };

/// A token on the nodes. Its text and payload are whatever a node sent, so escape them before you show them.
struct Holder {
  using Kind = LockKind;

  /// The process that took the lock, as read from the token. Other libraries' tokens name no owner.
  struct Owner {
    std::string host{};
    std::int64_t pid = 0;
    std::chrono::system_clock::time_point since{};  ///< When it made the token, within a second before its grant.
  };

  Kind kind{};
  int permit = 0;       ///< Which of a semaphore's places, from zero.
  std::string token{};  ///< At most its first 512 bytes. Empty if the key is no string.
  std::optional<Owner> owner{};
  std::chrono::milliseconds time_left{};  ///< Unless it is renewed.
  std::size_t nodes = 0;                  ///< How many have the token. It takes a quorum to hold the lock.

  /// How many of those nodes have the lease's record but not its key. Their keys were deleted or expired early, or the
  /// holder is dead and no client has watched it for long enough yet.
  std::size_t record_only = 0;

  std::string payload{};  ///< From `LockOptions`.
};

}  // namespace redlock
