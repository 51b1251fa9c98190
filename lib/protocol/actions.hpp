#pragma once

// What the protocol asks of the code around it.

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "protocol/messages.hpp"
#include "redlock/error.hpp"
#include "redlock/events.hpp"

namespace redlock::protocol {

/// Names a call. The caller picks it, below 2^63 and never twice. A lease keeps the id of its acquire.
using Id = std::uint64_t;

/// An acquire ended with a lease. Unless it is renewed, it is lost `stop_margin` before `valid_until`.
struct Granted {
  Id call{};
  std::shared_ptr<const Bid> bid{};
  std::optional<std::int64_t> fence{};
  Instant valid_until{};
  bool contended = false;
};

/// An acquire ended without one.
struct Refused {
  Id call{};
  Error error;
  bool contended = false;
};

struct Renewed {
  Id lease{};
  Instant valid_until{};
};

/// A round failed, and the lease's old validity stands.
struct RenewalFailed {
  Id lease{};
  Error error;
};

struct Lost {
  Id lease{};
  LossReason reason{};
};

/// Any other call ended.
struct Finished {
  Id call{};
  Result<void> result{};
};

/// A node's state, or the reason for it, is not what was last announced.
struct NodeChanged {
  Node node{};
};

/// Connect to a node that is down now, without waiting out its back-off.
struct Reconnect {
  Node node{};
};

using Action = std::variant<Granted, Refused, Renewed, RenewalFailed, Lost, Finished, NodeChanged, Reconnect>;

}  // namespace redlock::protocol
