#include "testing/world.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

namespace redlock::testing {
namespace {

using namespace std::chrono_literals;
using protocol::Duration;
using protocol::Engine;
using protocol::Instant;
using protocol::Node;

// Any date will do that gives fences as many digits as real ones have.
constexpr protocol::NodeTime first_node_time = 1'700'000'000'000'000;

// Short, since another thread may set a nearer deadline meanwhile.
constexpr Duration longest_real_step = 10ms;

}  // namespace

std::vector<protocol::Reply> World::execute(Node node, const protocol::Batch& batch) {
  MemoryNode::Result result = nodes[node].execute(batch, node_time());
  for (const MemoryNode::Notice& notice : result.notices) {
    const auto seat = std::ranges::find(turns.seats(), notice.channel, &Seat::channel);
    if (seat != turns.seats().end() && up.has(node)) {
      turns.post(**seat,
                 [node, ticket = notice.ticket](Engine& engine, Instant now) { engine.on_notice(node, ticket, now); });
    }
  }
  return std::move(result.replies);
}

void World::report(Node node, Seat& seat) {
  if (!up.has(node)) {
    turns.post(seat, [node](Engine& engine, Instant now) {
      engine.on_disconnected(node, {.cause = "the test has taken it down"}, now);
    });
    return;
  }
  turns.post(seat, [this, node](Engine& engine, Instant now) {
    const protocol::ServerInfo info{.run_id = std::to_string(node),
                                    .uptime_seconds = std::numeric_limits<std::int32_t>::max()};
    engine.on_listening(node, true);
    engine.on_checkup(node, {.asked = now, .time = node_time(), .info = info}, now);
  });
}

void World::add(const std::shared_ptr<client::Core>& core) {
  const Turns::Lock lock = turns.lock();
  std::erase_if(cores_, [](const auto& each) { return each.expired(); });
  cores_.push_back(core);
}

std::vector<std::shared_ptr<client::Core>> World::cores() {
  std::vector<std::shared_ptr<client::Core>> alive;
  const Turns::Lock lock = turns.lock();
  for (const auto& each : cores_) {
    if (auto core = each.lock()) {
      alive.push_back(std::move(core));
    }
  }
  return alive;
}

void World::settle() {
  const auto turns_when_idle = [this] {
    const Turns::Lock lock = turns.lock_when_idle();
    return turns.taken();
  };
  std::uint64_t taken = turns_when_idle();
  // Two callbacks that waited for each other's threads would never end.
  if (on_thread_of_a_client()) {
    return;
  }
  for (std::optional<std::uint64_t> before; before != taken; before = std::exchange(taken, turns_when_idle())) {
    for (const auto& core : cores()) {
      core->flush();
    }
  }
}

void World::advance(protocol::Millis span) {
  settle();
  const Instant target = turns.now() + span;
  while (turns.now() < target) {
    step_towards(target);
    settle();
  }
}

void World::run_until(const std::function<bool(Duration)>& ended_within) {
  if (std::this_thread::get_id() != test_thread_ && !on_thread_of_a_client()) {
    has_other_threads_ = true;
  }
  for (;;) {
    Turns::Lock lock = turns.lock_when_idle();
    const Instant now = turns.now();
    const Instant next = turns.next_deadline();
    lock.unlock();
    if (ended_within(0ns)) {
      return;
    }
    // Another thread may be about to release, so a jump would time this one out unfairly.
    const bool may_jump = !has_other_threads_ && next != protocol::never;
    const Duration step = may_jump ? next - now : std::min(next - now, longest_real_step);
    if (may_jump) {
      settle();
    }
    if (ended_within(may_jump ? 0ns : step)) {
      return;
    }
    step_towards(now + step);
  }
}

protocol::NodeTime World::node_time() const { return first_node_time + ((turns.now() - Turns::origin) / 1us); }

bool World::on_thread_of_a_client() {
  return std::ranges::any_of(cores(), [](const auto& core) { return core->is_own_thread(); });
}

void World::step_towards(Instant target) {
  const Turns::Lock lock = turns.lock_when_idle();
  turns.move_clock(std::min(target, turns.next_deadline()));
}

}  // namespace redlock::testing
