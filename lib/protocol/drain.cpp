#include "protocol/drain.hpp"

#include <algorithm>

namespace redlock::protocol {

void Drain::advance() {
  NodeSet idle;
  for (const Node node : context_.roster.connected()) {
    if (context_.outbox.waiting_since(node) == never) {
      idle.add(node);
    }
  }
  const bool releases_ended = context_.scheduler.size() == 1;
  if (releases_ended && context_.is_quorum(idle)) {
    deadline_ = std::min(deadline_, context_.now + scheduling_slack);
  }
  if (releases_ended && (idle == context_.roster.connected() || context_.now >= deadline_)) {
    context_.actions.emplace_back(Finished{.call = id()});
    context_.scheduler.retire(*this);
  } else {
    // A release that is still running has an earlier deadline, and the engine advances this after every event.
    context_.scheduler.wake_at(*this, releases_ended ? deadline_ : never);
  }
}

}  // namespace redlock::protocol
