#include "leases/clean_up.hpp"

#include <memory>
#include <utility>

#include "base/rare_branch.hpp"

namespace redlock::core {
namespace {

/// A clean-up that waits for room. It has no deadline, since a key that stays would block others for its TTL.
class LateCleanUp final : public Machine {
 public:
  LateCleanUp(Dispatcher& dispatcher, command::Release release, NodeSet to)
      : dispatcher_(dispatcher), release_(std::move(release)), to_(to) {}

  // It takes its place in line at once, so that the next attempt of the same caller cannot overtake it.
  void begin() override { advance(); }

  void advance() override {
    if (dispatcher_.window.admit_or_queue(place_, Lane::leases)) {
      dispatcher_.nodes.send(std::move(release_), to_ & dispatcher_.nodes.taking_releases());
      place_.unlink();
      dispatcher_.scheduler.retire(*this);
    }
  }

  void close() override {}

 private:
  Dispatcher& dispatcher_;
  command::Release release_;
  NodeSet to_;
  WaitingPlace place_{*this};
};

}  // namespace

void clean_up(Dispatcher& dispatcher, command::Release release, NodeSet to) {
  if (to.empty()) {
    return;
  }
  if (REDLOCK_RARE(!dispatcher.window.is_open(Lane::leases))) {
    dispatcher.scheduler.start(std::make_shared<LateCleanUp>(dispatcher, std::move(release), to));
  } else {
    dispatcher.nodes.send(std::move(release), to);
  }
}

}  // namespace redlock::core
