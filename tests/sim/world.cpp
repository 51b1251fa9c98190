#include "sim/world.hpp"

#include <utility>

namespace redlock::sim {

World::World(Setup settings, std::uint64_t seed, Tally& tally, bool tracing)
    : setup(std::move(settings)), random(seed), timeline(tracing), judge(*this, tally) {
  for (core::Node node = 0; node < setup.config.nodes.size(); ++node) {
    Server& added = servers_.emplace_back(timeline, node);
    if (setup.has_old_stamps) {
      added.stamp_long_ago();
    }
  }
}

void World::run_for(Duration span) {
  run_until([] { return false; }, span);
}

bool World::run_until(const std::function<bool()>& done, Duration limit) {
  const Time end = now() + limit;
  while (!done() && !judge.violation() && timeline.step(end)) {
  }
  return done();
}

void World::stop(core::Node node, bool silently) {
  server(node).stop();
  for (Client& client : clients_) {
    for (core::Node address = 0; address < size() && !silently; ++address) {
      client.link(address).on_stopped(server(node));
    }
  }
}

void World::start(core::Node node, Disk disk) {
  if (disk != Disk::durable) {
    conditions.on_loss(node);
  }
  if (disk == Disk::stale) {
    conditions.on_old_data();
  }
  server(node).start(disk);
}

void World::flush(core::Node node, bool by_swap) {
  conditions.on_wipe(node);
  server(node).flush(by_swap);
}

void World::promote_replica(core::Node node) {
  stop(node);
  conditions.on_wipe(node);
  conditions.on_old_data();
  server(node).start_as_promoted_replica();
}

void World::cut_over(core::Node node) {
  stop(node);
  conditions.on_wipe(node);
  server(node).start_as_standby();
}

void World::roll_back(core::Node node) {
  conditions.on_wipe(node);
  conditions.on_old_data();
  server(node).roll_back();
}

void World::delete_keys(core::Node node) {
  conditions.on_deleted_keys();
  server(node).delete_keys();
}

void World::freeze(core::Node node, Duration span) {
  for (Client& client : clients_) {
    client.link(node).partition(span);
  }
}

void World::step_clock(core::Node node, Duration step) {
  timeline.note("n{}'s clock steps by {:+.3f} ms", node, in_millis(step));
  conditions.step_node_clocks(core::NodeSet::of(node), step);
}

void World::step_node_clocks(Duration step) {
  timeline.note("every node's clock steps by {:+.3f} ms", in_millis(step));
  conditions.step_node_clocks(core::NodeSet::first(size()), step);
}

void World::step_every_clock(Duration step) {
  step_node_clocks(step);
  timeline.note("so does every client's wall clock");
  conditions.on_wrong_client_clock();
  common_step_ += step;
}

void World::set_speed(Duration time_per_set) {
  timeline.note("a SET takes {:.3f} ms", in_millis(time_per_set));
  for (Server& each : servers_) {
    each.time_per_set = time_per_set;
  }
}

Duration World::draw_delay() {
  Duration delay = setup.latency + random.up_to(setup.jitter);
  if (random.percent(setup.stragglers_percent)) {
    delay += random.up_to(setup.straggler_delay);
  }
  return delay;
}

}  // namespace redlock::sim
