#include "testing/memory_transport.hpp"

#include <utility>

namespace redlock::testing {
namespace {

using namespace std::chrono_literals;
using core::Engine;
using core::Instant;
using core::Node;
using Action = core::Order::Action;

class MemoryTransport final : public detail::Transport {
 public:
  explicit MemoryTransport(std::shared_ptr<World> world) : world_(std::move(world)), time_(world_->time) {
    const VirtualTime::Lock lock = time_.lock();
    time_.join(thread_);
    time_.wake(thread_);
  }

  ~MemoryTransport() override { leave(); }

  Instant now() const override { return time_.now(); }
  core::Duration wall_time() const override { return std::chrono::microseconds(world_->node_time()); }

  void interrupt() override {
    const VirtualTime::Lock lock = time_.lock();
    time_.wake(thread_);
  }

  void on_blocked(const std::function<bool(core::Duration)>& ends_within) override { world_->run_until(ends_within); }

  void wait(Engine& engine) override {
    VirtualTime::Lock lock = time_.lock();
    time_.wait_for_turn(lock, thread_, engine.next_deadline_of_calls());
    const std::vector<Input> inputs = std::exchange(thread_.inputs, {});
    lock.unlock();
    for (const Input& input : inputs) {
      input(engine, now());
    }
  }

  void carry_out(Engine& engine, const core::Turn& turn) override {
    const VirtualTime::Lock lock = time_.lock();
    for (const auto& [action, node, purpose] : turn.orders) {
      if (action == Action::close) {
        continue;
      }
      if (!world_->up.has(node)) {
        time_.post(thread_, refusal(node, purpose));
      } else if (action == Action::open) {
        time_.post(thread_, [node, purpose](Engine& client, Instant at) { client.on_opened(node, purpose, at); });
      } else {
        world_->nodes[node].channels.insert(thread_.channel = engine.wake_channel());
        time_.post(thread_, [node](Engine& client, Instant at) { client.on_subscribed(node, at); });
      }
    }
    for (const std::shared_ptr<const core::Batch>& batch : turn.batches) {
      for (const Node node : batch->to & world_->up) {
        core::BatchReply answered = world_->execute(node, *batch, engine.config());
        time_.post(thread_, [node, answer = std::move(answered)](Engine& client, Instant at) mutable {
          client.on_replies(node, answer, at);
        });
      }
      // The clock moves on after each claim. Tickets are ordered by their time of arrival, so two waiters that arrived
      // at the same time would not be served in the order in which the test started them.
      if (batch->is<core::command::Claim>()) {
        time_.move_clock(now() + 1us);
      }
    }
  }

  void stop() override { leave(); }

 private:
  void leave() {
    const VirtualTime::Lock lock = time_.lock();
    for (MemoryNode& node : world_->nodes) {
      node.channels.erase(thread_.channel);
    }
    time_.leave(thread_);
  }

  const std::shared_ptr<World> world_;
  VirtualTime& time_;
  IoThread thread_;
};

}  // namespace

Input refusal(Node node, core::Purpose purpose) {
  return [=](Engine& engine, Instant now) { engine.on_closed(node, purpose, {"the test has taken it down"}, now); };
}

std::unique_ptr<detail::Transport> memory_transport(std::shared_ptr<World> world) {
  return std::make_unique<MemoryTransport>(std::move(world));
}

}  // namespace redlock::testing
