#include "leases/renewer.hpp"

#include <utility>

#include "leases/holding.hpp"
#include "leases/renewal.hpp"

namespace redlock::core {

void Renewer::add(std::shared_ptr<Holding> lease) {
  const Instant lost_at = lease->lost_at();
  due_[lost_at].push_back(std::move(lease));
}

void Renewer::let_in() {
  while (!due_.empty() && has_room()) {
    auto& leases = due_.begin()->second;
    if (const std::shared_ptr<Holding>& lease = leases.back(); lease->still_held()) {
      dispatcher_.scheduler.start(std::make_shared<Renewal>(lease, lease->terms.ttl, Origin::renewer));
    }
    if (leases.pop_back(); leases.empty()) {
      due_.erase(due_.begin());
    }
    dispatcher_.scheduler.run();
  }
}

// If no quorum can vote, renewals are let in although nodes are full. They fail at once, which tells their holders.
bool Renewer::has_room() const {
  const NodeGroup& nodes = dispatcher_.nodes;
  const NodeSet full = nodes.outbox().with_renewals_of(windows * nodes.config().window);
  return full.empty() || !nodes.can_vote() || nodes.quorum().is_met_by(nodes.voters() - full);
}

}  // namespace redlock::core
