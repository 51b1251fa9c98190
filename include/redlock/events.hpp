#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "redlock/error.hpp"
#include "redlock/export.hpp"
#include "redlock/holder.hpp"

namespace redlock {

enum class LogLevel { info, warning, error };

/// Why a lease was lost.
enum class LossReason {
  expired,   ///< No renewal succeeded in time.
  taken,     ///< A quorum no longer had its token.
  max_hold,  ///< It reached `LockOptions::max_hold`.
  closed,    ///< Its client was closed.
};

/// The enumerator's name, such as "expired".
REDLOCK_API const char* to_string(LossReason reason) noexcept;

/// Something that happened in a client, as `Options::on_event` hears it. Its names and context are the caller's own
/// bytes, so escape them before you show them.
///
/// A hand-over gives two events: `released` for the old token, and then `detached` (or `acquired`, for a downgrade) for
/// the new one. Adopting a handle gives `acquired`. Renewing a handle gives `detached` with no `previous_token`.
struct Event {
  enum class Kind { acquired, acquire_failed, released, renewal_failed, lost, node_changed, disagreement, detached };

  Kind kind{};
  /// The lock's name, as given. For `node_changed`, the node's address. For `disagreement`, the hosts of the clients
  /// whose settings differ from this one's.
  std::string name{};
  /// For an acquire, the wait. For a lease, the time since its grant. For `detached`, the validity that is left.
  std::chrono::microseconds duration{};
  std::optional<Error> error{};      ///< Why an acquire, a renewal or a release failed, or what differs.
  std::optional<LossReason> loss{};  ///< Set for `lost`.

  /// By this machine's wall clock. For `released`, when the holder let go, which is before the keys were deleted.
  std::chrono::system_clock::time_point time{};

  // The rest is empty for `node_changed` and `disagreement`.
  std::optional<LockKind> lock_kind{};
  std::vector<std::string> names{};  ///< All of them, in byte order.
  std::string context{};             ///< From `LockOptions`.

  // These are empty for `acquire_failed` too.
  std::string token{};
  std::optional<std::int64_t> fence{};
  std::vector<int> permits{};    ///< Which of a semaphore's places, from zero.
  std::string previous_token{};  ///< For the `acquired` or `detached` of a hand-over: whose lock this was.
};

}  // namespace redlock
