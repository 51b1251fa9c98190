#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "protocol/actions.hpp"
#include "protocol/request.hpp"
#include "sim/timeline.hpp"

namespace redlock::sim {

/// What became of one call, and of the lease if it won one.
struct Call {
  protocol::Id id{};
  std::optional<protocol::Request> request{};  ///< Set for an acquire.
  std::function<void(Call&)> on_end{};

  protocol::Instant deadline = protocol::never;  ///< When it must have ended, on the client's clock.
  std::optional<Time> ended{};
  std::optional<Error> error{};

  std::shared_ptr<const protocol::Bid> bid{};  ///< Set by a grant, as are all below.
  std::optional<std::int64_t> fence{};
  Time valid_until{};
  protocol::Instant stop_at{};  ///< When the holder must have heard of a loss, on the client's clock.
  std::vector<Time> renewals{};
  std::optional<Time> lost{};
  std::optional<LossReason> loss{};
  bool released = false;

  bool granted() const { return bid != nullptr; }
  bool held() const { return granted() && !lost && !released; }
  bool succeeded() const { return ended && !error; }
  bool failed_with(Errc code) const { return error && error->code() == code; }
};

}  // namespace redlock::sim
