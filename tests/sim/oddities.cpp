// What other programs and operators do to the nodes. No guarantee is about these, so each has a name of its own to
// lock, and is undone when the faults stop. They lead the engine and the scripts into branches that no fault does.

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "admin/calls.hpp"
#include "sim/climate.hpp"

namespace redlock::sim {
namespace {

using core::Node;
using keys::side_key;

constexpr const char* odd_name = "odd";

struct Oddity {
  World& world;
  const Climate& climate;

  core::NodeSet some_nodes() const {
    const core::NodeSet all = world.setup.config.quorum().all_nodes();
    return world.random.percent(50) ? all : all.where([this](Node) { return world.random.percent(50); });
  }

  /// Several clients try the name for a while, in each way that meets a key differently.
  void try_name(std::initializer_list<bool> fenced) const {
    for (int left = 4; left > 0; --left) {
      core::Request request{.names = {odd_name}, .terms = {.ttl = climate.unit, .stop_margin = {}}};
      request.fenced = world.random.pick(fenced);
      request.wait = climate.unit * world.random.pick({0, 0, 1}) / 2;
      if (world.random.percent(30)) {
        request.outage_wait = climate.unit / world.random.pick({8, 100});
      }
      world.timeline.in(world.random.up_to(climate.unit / 2), [&world = world, request] {
        Client& client = pick_client(world);
        client.query(admin::inspect(client.dispatcher(), odd_name), 1);
        client.acquire(request, [&client](Call& lease) {
          if (lease.granted()) {
            client.release(lease);
          }
        });
      });
    }
  }
};

void store_data_under_the_name(const Oddity& oddity) {
  for (const Node node : oddity.some_nodes()) {
    oddity.world.server(node).data().set(odd_name, "data");
  }
  oddity.try_name({false, false, true});
}

// The large one fills all the room that a reply has for records.
void spoil_a_record(const Oddity& oddity) {
  const std::size_t size = oddity.world.random.percent(10) ? 8'000'001 : 10;
  oddity.world.server(0).data().set(side_key(keys::record, odd_name), std::string(size, '#'));
  oddity.try_name({false, true});
}

// A floor that no clock accounts for would not survive a loss of data, and nor would the fences that have passed it.
void raise_floors_far(const Oddity& oddity) {
  if (oddity.climate.loses_data) {
    return;
  }
  World& world = oddity.world;
  const core::NodeTime floor =
      world.random.pick<core::NodeTime>({world.server(0).time() + (24h / 1us), 8'000'000'000'000'000});
  for (const Node node : oddity.some_nodes()) {
    world.server(node).data().zadd(side_key(keys::floors), floor, odd_name);
  }
  oddity.try_name({true});
}

void fill_sorted_set(World& world, std::string_view key, std::int64_t score, int members) {
  for (int member = 0; member < members; ++member) {
    world.server(0).data().zadd(side_key(key), score, fmt::format("old {}", member));
  }
}

// As if that many other names had been fenced long ago.
void fill_the_floors(const Oddity& oddity) {
  if (oddity.world.random.percent(20)) {
    const std::int64_t shared_floor = oddity.world.server(0).data().zscore(side_key(keys::floors), "").value_or(0);
    fill_sorted_set(oddity.world, keys::floors, shared_floor + 1, 32'768);
    oddity.try_name({true});
  }
}

// As if that many other clients had come and gone.
void fill_the_count_of_checks(const Oddity& oddity) {
  fill_sorted_set(oddity.world, keys::checks, 0, 4096);
  add_random_client(oddity.world, oddity.climate);
}

// A client with many leases has died, which is more than one sweep reports.
void leave_many_records(const Oddity& oddity) {
  testing::Keyspace& data = oddity.world.server(0).data();
  for (int number = 0; number < 520; ++number) {
    const std::string name = fmt::format("dead {}", number);
    data.set(side_key(keys::record, name), fmt::format("token 1 {} 0", oddity.climate.unit.count()));
    data.zadd(side_key(keys::index), 1, name);
  }
}

// The note is that of a client whose nodes are all others.
void leave_a_strangers_note(const Oddity& oddity) {
  World& world = oddity.world;
  const Millis life = oddity.climate.unit;
  const std::string note = fmt::format("3 {0} {0} confirmed x=far:1,y=far:2,z=far:3 guarded", life.count());
  for (const Node node : oddity.some_nodes()) {
    world.server(node).data().zadd(side_key(keys::notes), (world.server(node).time() / 1000) + life.count(), note);
    world.server(node).data().pexpire(side_key(keys::notes), life.count());
  }
  make_calls(world, oddity.climate, add_random_client(world, oddity.climate));
}

void make_replicas(const Oddity& oddity) {
  for (const Node node : oddity.some_nodes()) {
    oddity.world.server(node).set_replica(true);
  }
  oddity.try_name({false, true});
}

void fill_the_nodes(const Oddity& oddity) {
  for (const Node node : oddity.some_nodes()) {
    oddity.world.server(node).is_full = true;
  }
  oddity.try_name({false, true});
}

constexpr std::array oddities{
    store_data_under_the_name, spoil_a_record,     raise_floors_far,       raise_floors_far, fill_the_floors,
    fill_the_count_of_checks,  leave_many_records, leave_a_strangers_note, make_replicas,    fill_the_nodes};

}  // namespace

void schedule_oddity(World& world, const Climate& climate) {
  const auto oddity = oddities.at(world.random.below(oddities.size()));
  world.timeline.in(world.random.up_to(climate.length), [&world, &climate, oddity] {
    world.timeline.note("something odd is done to the nodes");
    oddity({world, climate});
  });
}

void undo_oddity(World& world, const Climate& climate) {
  for (Node node = 0; node < world.size(); ++node) {
    Server& server = world.server(node);
    server.set_replica(false);
    server.is_full = false;
    if (server.data().pttl(odd_name) == -1) {
      server.data().del(odd_name);
    }
    server.data().del(side_key(keys::record, odd_name));
    server.data().del(side_key(keys::notes));
  }
  // A client forgets a stranger's note at its first health check after the note's life.
  world.run_for(2 * climate.unit);
}

}  // namespace redlock::sim
