#include "testing/world.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "protocol/keys.hpp"

namespace redlock::testing {
namespace {

using namespace std::chrono_literals;
using core::Duration;
using core::Engine;
using core::Instant;
using core::Node;

// The nodes' clocks start at a recent date, so that fences and tickets have as many digits as real ones.
constexpr core::NodeTime first_node_time = 1'700'000'000'000'000;

// While the clock runs at the real pace, it moves in steps of at most this. Another thread may set a nearer deadline
// during a step, which is noticed only afterwards.
constexpr Duration longest_real_step = 10ms;

}  // namespace

World::World(std::size_t count) : nodes(count, MemoryNode(interpreter)), up(core::NodeSet::first(count)) {
  for (const Node node : up) {
    nodes[node].run_id = std::to_string(node);
    nodes[node].channels.insert(keys::side_key(keys::pace_channel));
    nodes[node].stamp_long_ago(node_time());
    // `FakeNodes::release` runs a script, and may do so before any client has loaded it.
    execute(node, {.commands = {core::command::LoadScripts{}}});
  }
}

core::BatchReply World::execute(Node node, const core::Batch& batch, const core::Config& config) {
  RoundTrip result = round_trip(nodes[node], batch, config, node_time());
  for (const MemoryNode::Message& notice : result.messages) {
    for (IoThread* const thread : up.has(node) ? time.threads() : std::vector<IoThread*>()) {
      if (notice.channel == thread->channel || notice.channel == keys::side_key(keys::pace_channel)) {
        time.post(*thread,
                  [node, text = notice.text](Engine& engine, Instant now) { engine.on_notice(node, text, now); });
      }
    }
  }
  return std::move(result.answer);
}

void World::add(const std::shared_ptr<detail::Runtime>& runtime) {
  const VirtualTime::Lock lock = time.lock();
  std::erase_if(runtimes_, [](const auto& each) { return each.expired(); });
  runtimes_.push_back(runtime);
  std::erase_if(queues_, std::mem_fn(&detail::TaskQueue::is_over));
  std::ranges::copy(runtime->queues(), std::back_inserter(queues_));
}

std::vector<std::shared_ptr<detail::Runtime>> World::runtimes() {
  std::vector<std::shared_ptr<detail::Runtime>> alive;
  const VirtualTime::Lock lock = time.lock();
  for (const auto& each : runtimes_) {
    if (auto runtime = each.lock()) {
      alive.push_back(std::move(runtime));
    }
  }
  return alive;
}

void World::settle() {
  const auto turns_when_idle = [this] {
    const VirtualTime::Lock lock = time.lock_when_idle();
    return time.taken();
  };
  std::uint64_t taken = turns_when_idle();
  // A callback does not wait for the clients' other callbacks, since two that waited for each other would never end.
  if (on_thread_of_a_client()) {
    return;
  }
  for (std::optional<std::uint64_t> before; before != taken; before = std::exchange(taken, turns_when_idle())) {
    for (const auto& queue : queues()) {
      queue->flush();
    }
  }
}

void World::advance(core::Millis span) {
  settle();
  const Instant target = time.now() + span;
  while (time.now() < target) {
    step_towards(target);
    settle();
  }
}

bool World::advance_once(Instant limit) {
  settle();
  if (!step_towards(limit)) {
    return false;
  }
  settle();
  return true;
}

void World::run_until(const std::function<bool(Duration)>& ends_within) {
  if (std::this_thread::get_id() != test_thread_ && !on_thread_of_a_client()) {
    has_other_threads_ = true;
  }
  for (;;) {
    VirtualTime::Lock lock = time.lock_when_idle();
    const Instant now = time.now();
    const Instant next = time.next_deadline();
    lock.unlock();
    if (ends_within(0ns)) {
      return;
    }
    // The clock jumps to the next deadline only if the test has one thread. Another thread may be about to release the
    // lock, and a jump would make this call time out before that thread had its chance.
    const bool may_jump = !has_other_threads_ && next != core::never;
    const Duration step = may_jump ? next - now : std::min(next - now, longest_real_step);
    if (may_jump) {
      settle();
    }
    if (ends_within(may_jump ? 0ns : step)) {
      return;
    }
    step_towards(now + step);
  }
}

core::NodeTime World::node_time() const { return first_node_time + ((time.now() - VirtualTime::origin) / 1us); }

std::vector<std::shared_ptr<detail::TaskQueue>> World::queues() {
  const VirtualTime::Lock lock = time.lock();
  return queues_;
}

bool World::on_thread_of_a_client() { return std::ranges::any_of(queues(), &detail::TaskQueue::is_this_thread); }

bool World::step_towards(Instant limit) {
  const VirtualTime::Lock lock = time.lock_when_idle();
  const Instant target = std::min(limit, time.next_deadline());
  if (target == core::never) {
    return false;
  }
  time.move_clock(target);
  return true;
}

}  // namespace redlock::testing
