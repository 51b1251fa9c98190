#include "core/watchdog.hpp"

#include <utility>

#include "core/context.hpp"
#include "core/holding.hpp"
#include "core/renewal.hpp"

namespace redlock::core {

void Watchdog::add(std::shared_ptr<Holding> lease) {
  const Instant lost_at = lease->lost_at();
  due_.push({lost_at, std::move(lease)});
}

void Watchdog::let_in() {
  while (!due_.empty() && has_room()) {
    if (const std::shared_ptr<Holding>& lease = due_.top().lease; lease->still_held()) {
      context_.scheduler.start(std::make_shared<Renewal>(lease, lease->terms.ttl, Renewal::For::watchdog));
    }
    due_.pop();
    context_.scheduler.run();
  }
}

// Without a quorum of voters a renewal fails at once, and its holder should hear of that.
bool Watchdog::has_room() const {
  const NodeSet full = context_.outbox.with_renewals_of(windows * context_.config.window);
  return full.empty() || !context_.is_quorum(context_.voters()) || context_.is_quorum(context_.voters() - full);
}

}  // namespace redlock::core
