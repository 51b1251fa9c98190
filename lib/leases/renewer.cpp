#include "leases/renewer.hpp"

#include <utility>

#include "engine/context.hpp"
#include "leases/holding.hpp"
#include "leases/renewal.hpp"

namespace redlock::core {

void Watchdog::add(std::shared_ptr<Holding> lease) {
  const Instant lost_at = lease->lost_at();
  due_[lost_at].push_back(std::move(lease));
}

void Watchdog::let_in() {
  while (!due_.empty() && has_room()) {
    auto& leases = due_.begin()->second;
    if (const std::shared_ptr<Holding>& lease = leases.back(); lease->still_held()) {
      context_.scheduler.start(std::make_shared<Renewal>(lease, lease->terms.ttl, Origin::watchdog));
    }
    if (leases.pop_back(); leases.empty()) {
      due_.erase(due_.begin());
    }
    context_.scheduler.run();
  }
}

// Without a quorum of voters a renewal fails at once, and its holder should hear of that.
bool Watchdog::has_room() const {
  const NodeSet full = context_.outbox.with_renewals_of(windows * context_.config.window);
  return full.empty() || !context_.is_quorum(context_.voters()) || context_.is_quorum(context_.voters() - full);
}

}  // namespace redlock::core
