#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "leases/holding.hpp"
#include "locks/acquisition.hpp"
#include "locks/handover.hpp"
#include "sim/timeline.hpp"

namespace redlock::sim {

/// What became of one call, and of the lease if it won one.
struct Call {
  std::size_t id = 0;
  std::optional<core::Request> request{};  ///< Set for an acquire and a hand-over.
  std::function<void(Call&)> on_end{};
  std::shared_ptr<core::Call> machine{};  ///< Set once it has been submitted.

  core::Instant deadline = core::never;  ///< When it must have ended, on the client's clock.
  core::Instant stayed_from = core::never;
  bool waited_for_connections = false;  ///< It has met a client that was connecting, or testing its connections.
  std::optional<Time> ended{};
  std::optional<Error> error{};

  std::shared_ptr<core::Holding> lease{};  ///< Set by a grant, as are all below.
  Time valid_until{};
  core::Instant stop_at{};  ///< When the holder must have heard of a loss, on the client's clock.
  std::vector<Time> renewals{};
  std::optional<Time> lost{};
  std::optional<LossReason> loss{};
  bool released = false;

  // For a hand-over. A detach or a renewal of its handle has no `lease`, and counts as one that is `released` once an
  // adoption is under way.
  std::optional<core::Handover::Goal> goal{};
  Call* source = nullptr;
  std::optional<core::Handle> handle{};
  std::vector<Call*> handle_renewals{};
  int adoptions = 0;  ///< For a detach: those that have been granted.
  int adopters = 0;   ///< For a detach: the adoptions that have begun and have not failed.

  bool is_partition = false;  ///< It is a worker's `NextGain`.

  bool stays() const { return stayed_from != core::never; }
  bool granted() const { return lease != nullptr; }
  bool held() const { return granted() && !lost && !released; }
  bool succeeded() const { return ended && !error; }
  bool failed_with(Errc code) const { return error && error->code() == code; }
};

}  // namespace redlock::sim
