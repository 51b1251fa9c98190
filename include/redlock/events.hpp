#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "redlock/error.hpp"
#include "redlock/export.hpp"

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

/// Something that happened in a client, as `Options::on_event` hears it.
struct Event {
  enum class Kind { acquired, acquire_failed, released, renewal_failed, lost, node_changed, disagreement };

  Kind kind{};
  /// The lock's name, as given. For `node_changed`, the node's address. For `disagreement`, the hosts of the clients
  /// whose settings differ from this one's.
  std::string name{};
  std::chrono::microseconds duration{};  ///< For an acquire, the wait. For a lease, the time since its grant.
  std::optional<Error> error{};          ///< Why an acquire, a renewal or a release failed, or what differs.
  std::optional<LossReason> loss{};      ///< Set for `lost`.
};

}  // namespace redlock
