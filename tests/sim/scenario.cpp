#include "sim/scenario.hpp"

#include <utility>

#include "sim/climate.hpp"

namespace redlock::sim {
namespace {

Climate draw_climate(Random& random) {
  Climate climate;
  climate.unit = random.pick({100ms, 400ms, 1500ms});
  climate.length = climate.unit * random.pick({1, 2, 3});
  climate.drift = random.pick({0.01, 0.05, 0.2});
  climate.loses_data = random.percent(60);
  climate.steps_clocks = random.percent(climate.loses_data ? 50 : 70);
  climate.has_wrong_client_clocks = random.percent(30);
  climate.mixes_clients = random.percent(15);
  climate.window = random.pick({std::size_t{4}, std::size_t{16}, core::Config{}.window});
  return climate;
}

Setup draw_setup(Random& random, const Climate& climate) {
  const Duration unit = climate.unit;
  Setup setup;
  setup.config.nodes.resize(random.pick<std::size_t>({1, 2, 3, 3, 3, 3, 3, 4, 5, 5}));
  setup.config.max_ttl = climate.unit;
  setup.config.node_timeout = climate.unit / random.pick({1, 2, 8});
  setup.config.drift_factor = climate.drift;
  setup.config.expiry =
      random.pick({Expiry::classic, Expiry::confirmed, Expiry::confirmed, Expiry::confirmed, Expiry::watched});
  setup.config.restart_guard = climate.loses_data || random.percent(50);
  setup.config.window = climate.window;
  // The lowest weight sends each key to a script of its own, and the next splits only a few kinds of command.
  setup.config.script_weight =
      random.pick({std::size_t{1}, std::size_t{20}, core::Config{}.script_weight, core::Config{}.script_weight});
  setup.has_old_stamps = random.percent(85);
  setup.latency = unit / random.pick({50, 200, 2000});
  setup.jitter = setup.latency * random.pick({0, 1, 4});
  setup.stragglers_percent = random.pick<std::size_t>({0, 0, 2, 8});
  setup.straggler_delay = unit / random.pick({1, 4});
  setup.turn_delay = setup.latency * random.pick({0, 1});
  return setup;
}

void play(World& world, const Climate& climate) {
  const core::Config& config = world.setup.config;
  world.timeline.note("max_ttl {} ms, node_timeout {} ms, drift_factor {}, restart guard {}", config.max_ttl.count(),
                      config.node_timeout.count(), config.drift_factor, config.restart_guard ? "on" : "off");
  const Duration skew = climate.unit * world.random.pick({0, 1, 1, 8}) / 4;
  for (core::Node node = 0; node < world.size(); ++node) {
    Clock& clock = world.server(node).clock;
    const Duration ahead = world.random.up_to(skew);
    clock = {.offset = clock.offset + ahead, .rate = climate.draw_rate(world.random)};
    world.timeline.note("n{}'s clock is {:.3f} ms ahead, rate {}", node, in_millis(ahead), clock.rate);
  }
  for (int left = world.random.pick({2, 3, 3, 4}); left > 0; --left) {
    add_random_client(world, climate);
  }
  world.set_speed(Duration(config.node_timeout) * world.random.pick({0, 0, 1, 8}) / 256);
  schedule_calls(world, climate);
  schedule_faults(world, climate);
  if (climate.has_oddity) {
    schedule_oddity(world, climate);
  }
  std::deque<Worker> workers;
  if (climate.has_workers) {
    schedule_workers(world, climate, workers);
  }
  world.run_for(climate.length + climate.unit);
  if (climate.has_oddity) {
    undo_oddity(world, climate);
  }
  world.judge.check_expiry();

  world.timeline.note("the faults have stopped");
  world.setup.latency = std::min<Duration>(world.setup.latency, 1ms);
  world.setup.jitter = std::min<Duration>(world.setup.jitter, 1ms);
  world.setup.turn_delay = std::min<Duration>(world.setup.turn_delay, 1ms);
  world.setup.stragglers_percent = 0;
  world.set_speed({});
  check_balance(world, climate, workers);
  check_progress(world, climate);
  check_sweep(world, climate);
  // A burst that overruns the shipped window takes too long to be part of many seeds.
  if (climate.window == 16 && world.random.percent(5)) {
    check_burst(world, climate);
  }
  world.judge.check_expiry();
}

std::pair<std::optional<Violation>, std::string> run(std::uint64_t seed, Tally& tally, const Mutation& mutate,
                                                     bool tracing) {
  Random random(seed);
  Climate climate = draw_climate(random);
  climate.has_oddity = seed % 4 == 0;
  climate.has_workers = seed % 10 == 2;
  Setup setup = draw_setup(random, climate);
  if (mutate) {
    mutate(setup);
  }
  World world(std::move(setup), random.bits(), tally, tracing);
  play(world, climate);
  return {world.judge.violation(), world.timeline.trace()};
}

}  // namespace

Client& add_random_client(World& world, const Climate& climate) {
  Traits traits;
  traits.clock.offset += world.random.up_to(1000s);
  traits.clock.rate = climate.draw_rate(world.random);
  traits.listens = world.random.percent(85);
  if (climate.has_wrong_client_clocks && world.random.percent(50)) {
    traits.wall_error = climate.draw_step_either_way(world.random);
  }
  if (climate.mixes_clients && !world.setup.expects_exclusion_always) {
    traits.first_release = world.random.percent(40);
    traits.expiry = world.random.pick({Expiry::classic, Expiry::confirmed, Expiry::watched});
  }
  return world.add_client(traits);
}

// Each client that goes is replaced, so there always is one.
Client& pick_client(World& world) {
  while (true) {
    Client& client = world.clients()[world.random.below(world.clients().size())];
    if (client.takes_calls()) {
      return client;
    }
  }
}

std::optional<Violation> run_seed(std::uint64_t seed, Tally& tally, const Mutation& mutate) {
  return run(seed, tally, mutate, false).first;
}

std::string trace_seed(std::uint64_t seed, const Mutation& mutate) {
  Tally ignored;
  return run(seed, ignored, mutate, true).second;
}

}  // namespace redlock::sim
