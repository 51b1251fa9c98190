#include <array>

#include "sim/climate.hpp"

namespace redlock::sim {
namespace {

using core::Node;

// One fault's chance to strike.
struct Strike {
  World& world;
  const Climate& climate;
  Client& client;
  Node node;
  Duration span;
};

void restart_node(const Strike& strike) {
  World& world = strike.world;
  if (world.server(strike.node).run() == 0) {
    return;
  }
  const Disk disk = strike.climate.loses_data
                        ? world.random.pick({Disk::empty, Disk::empty, Disk::stale, Disk::durable})
                        : Disk::durable;
  world.stop(strike.node, world.random.percent(25));
  world.timeline.in(strike.span / 4, [&world, node = strike.node, disk] { world.start(node, disk); });
}

void restart_most_nodes(const Strike& strike) {
  for (std::size_t i = 0; i < strike.world.setup.config.quorum().size(); ++i) {
    Strike next = strike;
    next.node = (strike.node + i) % strike.world.size();
    restart_node(next);
  }
}

void save_nodes(const Strike& strike) {
  for (Node node = 0; node < strike.world.size(); ++node) {
    strike.world.server(node).save();
  }
}

void freeze_node(const Strike& strike) { strike.world.freeze(strike.node, strike.span); }

void flush_scripts(const Strike& strike) {
  for (Node node = 0; node <= strike.node; ++node) {
    strike.world.server(node).flush_scripts();
  }
}

// A step back is short, since it stretches the keys of dead holders, and the tickets' order, by as much.
void step_clock(const Strike& strike) {
  Random& random = strike.world.random;
  if (strike.climate.steps_clocks) {
    strike.world.step_clock(strike.node, random.percent(35) ? -strike.span : strike.climate.draw_step(random));
  }
}

void step_node_clocks(const Strike& strike) {
  if (strike.climate.steps_clocks) {
    strike.world.step_node_clocks(strike.climate.draw_step(strike.world.random));
  }
}

// A new process arrives at once, and knows nothing of what came before.
void add_newcomer(const Strike& strike) {
  make_calls(strike.world, strike.climate, add_random_client(strike.world, strike.climate));
}

// As behind one NTP server, or on one host.
void step_every_clock(const Strike& strike) {
  if (strike.climate.steps_clocks) {
    strike.world.step_every_clock(strike.climate.draw_step(strike.world.random));
    add_newcomer(strike);
  }
}

void take_fence(World& world, const Climate& climate) {
  Client& client = pick_client(world);
  const core::Terms terms{.ttl = climate.unit, .stop_margin = climate.unit / 10};
  client.acquire({.names = {"b"}, .wait = 2 * climate.unit, .fenced = true, .terms = terms}, [&client](Call& lease) {
    if (lease.granted()) {
      client.release(lease);
    }
  });
}

// The step is longer than a guard, so that only the floors can keep the fences rising. It comes only once, since it
// stretches the keys of dead holders by as much.
void set_clocks_back_and_restart(const Strike& strike) {
  take_fence(strike.world, strike.climate);
  strike.world.timeline.in(strike.span / 2, [strike] {
    if (strike.climate.steps_clocks && strike.world.wall_time() >= start_of_world + strike.world.now()) {
      strike.world.step_every_clock(-4 * strike.climate.unit);
      restart_most_nodes(strike);
      take_fence(strike.world, strike.climate);
    }
  });
}

void delete_keys(const Strike& strike) {
  for (Node node = 0; node <= strike.node; ++node) {
    strike.world.delete_keys(node);
  }
}

void step_client_clock(const Strike& strike) {
  if (strike.climate.has_wrong_client_clocks) {
    strike.client.step_wall_clock(strike.climate.draw_step_either_way(strike.world.random));
  }
}

// Its uptime is then an hour, as when a machine boots with no time and then asks for it.
void restart_with_clock_behind(const Strike& strike) {
  World& world = strike.world;
  if (strike.climate.steps_clocks && strike.climate.loses_data && world.server(strike.node).run() != 0) {
    world.stop(strike.node);
    world.step_clock(strike.node, -1h);
    world.start(strike.node, Disk::empty);
    world.timeline.in(strike.span / 8, [&world, node = strike.node] { world.step_clock(node, 1h); });
  }
}

void flush_nodes(const Strike& strike) {
  for (Node node = 0; node <= strike.node && strike.climate.loses_data; ++node) {
    strike.world.flush(node, strike.world.random.percent(20));
  }
}

void promote_replica(const Strike& strike) {
  if (strike.climate.loses_data && strike.world.server(strike.node).run() != 0) {
    strike.world.promote_replica(strike.node);
  }
}

void cut_over(const Strike& strike) {
  for (Node node = 0; node <= strike.node && strike.climate.loses_data; ++node) {
    if (strike.world.server(node).run() != 0) {
      strike.world.cut_over(node);
    }
  }
  add_newcomer(strike);
}

// The nodes go back by up to one lease, or to whenever they were last saved.
void roll_back(const Strike& strike) {
  World& world = strike.world;
  if (world.random.percent(70)) {
    save_nodes(strike);
  }
  world.timeline.in(strike.span, [strike] {
    for (Node node = 0; node <= strike.node && strike.climate.loses_data; ++node) {
      if (strike.world.server(node).run() != 0) {
        strike.world.roll_back(node);
      }
    }
  });
}

// Each client loses a different node, so that quorums are bare and barely overlap.
void split_network(const Strike& strike) {
  for (Client& client : strike.world.clients()) {
    client.link((strike.node + client.number()) % strike.world.size()).partition(strike.span);
  }
}

void isolate_client(const Strike& strike) {
  for (Node node = 0; node < strike.world.size(); ++node) {
    if (strike.world.random.percent(70)) {
      strike.client.link(node).partition(strike.span);
    }
  }
}

void reset_connection(const Strike& strike) { strike.client.link(strike.node).reset(strike.world.random.percent(50)); }

void lose_replies(const Strike& strike) {
  Link& link = strike.client.link(strike.node);
  link.lose_replies();
  strike.world.timeline.in(strike.span, [&link] { link.reset(false); });
}

// Nothing resets the connection here, so the client has to find out by itself.
void go_silent(const Strike& strike) {
  if (strike.world.random.percent(20)) {
    strike.client.link(strike.node)
        .lose_replies(strike.world.random.pick({core::Purpose::commands, core::Purpose::notices}));
  }
}

// The old connection's commands run among those of the new one.
void strand_commands(const Strike& strike) {
  for (Node node = 0; node <= strike.node; ++node) {
    Link& link = strike.client.link(node);
    link.stall(strike.span);
    strike.world.timeline.in(strike.world.random.up_to(strike.span), [&link] { link.reset(false); });
  }
}

// The notices of grants come late, and from some nodes later than from others.
void stall_notices(const Strike& strike) {
  for (Client& client : strike.world.clients()) {
    for (Node node = 0; node <= strike.node; ++node) {
      client.link(node).stall_notices(strike.world.random.up_to(strike.span));
    }
  }
}

void pause_client(const Strike& strike) { strike.client.pause(strike.span); }

// A NAT forgets the connections of a process that is frozen, or of a machine whose clock stands still meanwhile.
void drop_connections(const Strike& strike) {
  Random& random = strike.world.random;
  if (random.percent(50)) {
    strike.client.pause(strike.span);
  }
  const bool resets = random.percent(30);
  for (Node node = 0; node < strike.world.size(); ++node) {
    if (random.percent(90)) {
      strike.client.link(node).drop(resets);
    }
  }
}

// The connections look dropped, since new ones work. But their commands still run, or have run.
void mimic_dropped_connections(const Strike& strike) {
  const bool stalls = strike.world.random.percent(50);
  for (Node node = 0; node < strike.world.size(); ++node) {
    Link& link = strike.client.link(node);
    stalls ? link.stall(strike.span) : link.lose_replies();
  }
}

void replace_client(const Strike& strike) {
  if (strike.world.random.percent(60)) {
    strike.client.crash();
  } else {
    strike.client.close();
  }
  add_random_client(strike.world, strike.climate);
}

constexpr std::array faults{restart_node,
                            restart_node,
                            restart_most_nodes,
                            save_nodes,
                            freeze_node,
                            flush_scripts,
                            step_clock,
                            step_clock,
                            split_network,
                            isolate_client,
                            reset_connection,
                            lose_replies,
                            strand_commands,
                            pause_client,
                            replace_client,
                            replace_client,
                            go_silent,
                            step_node_clocks,
                            step_client_clock,
                            restart_with_clock_behind,
                            flush_nodes,
                            promote_replica,
                            step_every_clock,
                            set_clocks_back_and_restart,
                            delete_keys,
                            cut_over,
                            roll_back,
                            add_newcomer,
                            stall_notices,
                            drop_connections,
                            mimic_dropped_connections};

}  // namespace

void schedule_faults(World& world, const Climate& climate) {
  Random& random = world.random;
  std::array<void (*)(const Strike&), 6> chosen{};
  for (auto& fault : chosen) {
    fault = faults.at(random.below(faults.size()));
  }
  for (std::size_t left = random.below(12); left > 0; --left) {
    const auto fault = chosen.at(random.below(chosen.size()));
    world.timeline.in(random.up_to(climate.length), [&world, &climate, fault] {
      fault({.world = world,
             .climate = climate,
             .client = pick_client(world),
             .node = world.random.below(world.size()),
             .span = world.random.up_to(climate.unit)});
    });
  }
}

}  // namespace redlock::sim
