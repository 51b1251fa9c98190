// Things that lead the engine and the scripts into branches which random faults do not reach. Most are done by other
// programs or by operators, and no guarantee is about those. So they concern a name of their own, and are undone when
// the faults stop. Add one here when `scripts/soak --coverage` lists a branch.

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "admin/calls.hpp"
#include "protocol/tokens.hpp"
#include "sim/climate.hpp"

namespace redlock::sim {
namespace {

using core::Node;
using keys::side_key;

constexpr const char* odd_name = "odd";

std::function<void(Call&)> release_at_once(Client& client) {
  return [&client](Call& lease) {
    if (lease.granted()) {
      client.release(lease);
    }
  };
}

void cut_off(World& world, Client& client, Duration span) {
  for (Node node = 0; node < world.size(); ++node) {
    client.link(node).partition(span);
  }
}

struct Oddity {
  World& world;
  const Climate& climate;

  core::NodeSet some_nodes() const {
    const core::NodeSet all = world.setup.config.quorum().all_nodes();
    return world.random.percent(50) ? all : all.where([this](Node) { return world.random.percent(50); });
  }

  core::Request plain_lock() const { return {.names = {odd_name}, .terms = {.ttl = climate.unit, .stop_margin = {}}}; }

  /// Takes the name, and passes on the lease if that is granted. It is released after one ttl in any case.
  void with_lease(const std::function<void(World&, Client&, Call&)>& use) const {
    Client& client = pick_client(world);
    client.acquire(plain_lock(), [&world = world, &client, use](Call& lease) {
      if (lease.granted()) {
        use(world, client, lease);
        world.timeline.in(lease.request.value().terms.ttl, [&client, &lease] {
          if (!lease.released) {
            client.release(lease);
          }
        });
      }
    });
  }

  /// Several clients try the name for a while, in each way that meets a key differently.
  void try_name(std::initializer_list<bool> fenced) const {
    for (int left = 4; left > 0; --left) {
      core::Request request = plain_lock();
      request.fenced = world.random.pick(fenced);
      request.wait = climate.unit * world.random.pick({0, 0, 1}) / 2;
      if (world.random.percent(30)) {
        request.outage_wait = climate.unit / world.random.pick({8, 100});
      }
      world.timeline.in(world.random.up_to(climate.unit / 2), [&world = world, request] {
        Client& client = pick_client(world);
        client.query(admin::inspect(client.dispatcher(), odd_name), 2);
        client.acquire(request, release_at_once(client));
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

void spoil_a_record(const Oddity& oddity) {
  oddity.world.server(0).data().set(side_key(keys::record, odd_name), "no record");
  oddity.try_name({false, true});
}

// A floor that no clock accounts for would not survive a loss of data, and nor would the fences that have passed it.
void raise_floors_far(const Oddity& oddity) {
  if (oddity.climate.loses_data) {
    return;
  }
  World& world = oddity.world;
  const auto floor = world.random.pick<core::NodeTime>({world.server(0).time() + (24h / 1us), 8'000'000'000'000'000});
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

// As if a large fleet were sweeping one node. Its clients are gone, so their seats lapse.
void fill_the_seats(const Oddity& oddity) {
  testing::Keyspace& data = oddity.world.server(0).data();
  const std::int64_t end = data.time() + (oddity.climate.unit.count() / 2);
  fill_sorted_set(oddity.world, keys::seats, end, 16);
  data.pexpireat(side_key(keys::seats), end);
  data.set(side_key(keys::pace), std::to_string(oddity.climate.unit.count()), oddity.climate.unit.count());
}

// As if that many other clients had come and gone.
void fill_the_count_of_checks(const Oddity& oddity) {
  fill_sorted_set(oddity.world, keys::checks, 0, 4096);
  add_random_client(oddity.world, oddity.climate);
}

// A client with many leases has died, which is more than one sweep or one page of a listing reports.
void leave_many_records(const Oddity& oddity) {
  testing::Keyspace& data = oddity.world.server(0).data();
  for (int number = 0; number < 200; ++number) {
    const std::string name = fmt::format("dead {}", number);
    data.set(side_key(keys::record, name), fmt::format("token 1 {} 0", oddity.climate.unit.count()));
    data.zadd(side_key(keys::index), 1, name);
    data.set(name, "token", oddity.climate.unit.count() / 2);
  }
  Client& client = pick_client(oddity.world);
  client.query(admin::list_locks(client.dispatcher(), ""), 3);
}

// More readers than fit on a page, of which most have expired. They have no records.
void leave_many_readers(const Oddity& oddity) {
  World& world = oddity.world;
  for (Node node = 0; node < world.size(); ++node) {
    testing::Keyspace& data = world.server(node).data();
    const std::int64_t end = data.time() + oddity.climate.unit.count();
    data.set(odd_name, keys::readers_marker, oddity.climate.unit.count());
    for (int number = 0; number < 220; ++number) {
      data.zadd(side_key(keys::readers, odd_name), number < 60 ? 1 : end, fmt::format("reader{}", number));
    }
    data.pexpireat(side_key(keys::readers, odd_name), end);
  }
  Client& client = pick_client(world);
  core::Request reading = oddity.plain_lock();
  reading.kind = core::Kind::shared;
  client.acquire(reading, release_at_once(client));
  client.query(admin::inspect(client.dispatcher(), odd_name), 3);
  client.query(admin::list_locks(client.dispatcher(), ""), 3);
}

// A long queue of other clients' tickets, in one of the states that tickets.lua lists. None of them will ever claim.
void leave_many_tickets(const Oddity& oddity) {
  World& world = oddity.world;
  Random& random = world.random;
  const std::string life = random.pick({"", "1", "0 100 host:2 1 n", "3 100 host:2 1 n"});
  const auto wanted = random.pick<std::size_t>({1, 1, 2});
  const core::Kind kind =
      wanted == 1 ? random.pick({core::Kind::shared, core::Kind::exclusive}) : core::Kind::exclusive;
  const int count = life.empty() ? 1300 : random.pick({2, 90});
  const Millis span = oddity.climate.unit;
  for (Node node = 0; node < world.size(); ++node) {
    testing::Keyspace& data = world.server(node).data();
    for (int number = 0; number < count; ++number) {
      const core::Ticket ticket{.arrival = world.server(0).time() - (2s / 1us) + number, .kind = kind, .count = wanted};
      data.zadd(side_key(keys::queue, odd_name), ticket.arrival, ticket.text());
      if (!life.empty()) {
        data.set(side_key(wanted > 1 ? keys::ticket_for_several : keys::ticket, ticket.text()), life, span.count());
      }
    }
    data.pexpireat(side_key(keys::queue, odd_name), data.time() + span.count());
    data.set(odd_name, "foreign", span.count() / 2);
  }
  Client& client = pick_client(world);
  core::Request request = oddity.plain_lock();
  request.wait = 2 * span;
  client.acquire(request, release_at_once(client));
  oddity.try_name({false, true});
}

// A reader meets a resting writer's ticket. At the holder's release, another such is second in the queue.
void leave_resting_tickets(const Oddity& oddity) {
  World& world = oddity.world;
  core::Request reading = oddity.plain_lock();
  reading.kind = core::Kind::shared;
  reading.wait = oddity.climate.unit / 4;
  const auto leave = [&world, span = oddity.climate.unit](core::NodeTime arrival, std::string_view life) {
    const std::string ticket = core::Ticket{.arrival = arrival}.text();
    for (Node node = 0; node < world.size(); ++node) {
      testing::Keyspace& data = world.server(node).data();
      data.zadd(side_key(keys::queue, odd_name), arrival, ticket);
      data.pexpireat(side_key(keys::queue, odd_name), data.time() + span.count());
      data.set(side_key(keys::ticket, ticket), life, span.count());
    }
  };
  Client& client = pick_client(world);
  client.acquire(reading, [&client, reading, leave](Call& lease) {
    leave(1, "3 100 host:2 1 n");
    client.acquire(reading, [&client, &lease, leave](Call& second) {
      leave(2, "0 100 host:2 1 n");
      leave(3, "3 100 host:2 1 n");
      release_at_once(client)(second);
      release_at_once(client)(lease);
    });
  });
}

// An operator does not know the size of the semaphore whose permit it frees for a waiter.
void free_a_dead_holders_permit(const Oddity& oddity) {
  World& world = oddity.world;
  for (Node node = 0; node < world.size(); ++node) {
    world.server(node).data().set(side_key(keys::permit, odd_name) + ":0", "dead", oddity.climate.unit.count());
  }
  core::Request request = oddity.plain_lock();
  request.kind = core::Kind::permit;
  request.permits = 1;
  request.wait = oddity.climate.unit;
  Client& waiter = pick_client(world);
  waiter.acquire(request, release_at_once(waiter));
  world.timeline.in(oddity.climate.unit / 4, [&world] {
    Client& client = pick_client(world);
    client.query(admin::release_token(client.dispatcher(), odd_name, "dead", {}), 2);
  });
}

// A semaphore that is large enough for a stored map, and is full. One node starts with a map that is out of date.
void fill_a_large_semaphore(const Oddity& oddity) {
  World& world = oddity.world;
  const std::string pool = side_key(keys::permit, odd_name) + ":";
  world.server(0).data().set(side_key(keys::vacancies, pool), std::string(60, '0'), 100);
  for (const int count : {60, 1, 3, 1}) {
    core::Request request = oddity.plain_lock();
    request.kind = core::Kind::permit;
    request.permits = 60;
    request.count = count;
    request.wait = 2 * oddity.climate.unit;
    Client& client = pick_client(world);
    client.acquire(request, [&world, &client, hold = oddity.climate.unit / 2](Call& lease) {
      if (lease.granted()) {
        client.query(admin::inspect(client.dispatcher(), odd_name), 3);
        world.timeline.in(hold, [&client, &lease] { client.release(lease); });
      }
    });
  }
}

// The notes are those of clients whose nodes are all others. Sometimes there are more than a client keeps.
void leave_strangers_notes(const Oddity& oddity) {
  World& world = oddity.world;
  const Millis life = oddity.climate.unit;
  const int notes = world.random.pick({1, 32});
  for (const Node node : oddity.some_nodes()) {
    const std::int64_t end = (world.server(node).time() / 1000) + life.count();
    for (int each = 0; each < notes; ++each) {
      const std::string note = fmt::format("3 {} {} confirmed x=far:1,y=far:2,z=far:{} {}", life.count() - each,
                                           life.count(), node, each == 1 ? "unguarded" : "guarded");
      world.server(node).data().zadd(side_key(keys::notes), end, note);
    }
    world.server(node).data().pexpireat(side_key(keys::notes), end);
  }
  make_calls(world, oddity.climate, add_random_client(world, oddity.climate));
}

// The stamp that the simulator makes up for the first release would look like one that has come back with a snapshot.
void make_replicas(const Oddity& oddity) {
  for (const Node node : oddity.climate.mixes_clients ? core::NodeSet() : oddity.some_nodes()) {
    oddity.world.server(node).set_replica(true);
  }
  oddity.try_name({false, true});
}

void give_nodes_a_defect(const Oddity& oddity) {
  World& world = oddity.world;
  const Defect defect = world.random.pick(
      {Defect::full, Defect::full, Defect::full, Defect::loading, Defect::denies_keys, Defect::denies_loading,
       Defect::fails_checks, Defect::hides_info, Defect::evicts, Defect::has_replicas, Defect::same_run_id});
  for (const Node node : oddity.some_nodes()) {
    world.server(node).defect = defect;
    if (defect == Defect::denies_loading) {
      world.server(node).flush_scripts();
    }
  }
  add_random_client(world, oddity.climate);
  oddity.try_name({false, true});
}

// The rest are ordinary faults, but at moments that chance alone would hardly hit.

// The release has to be sent again, and the plain SET, which needs no script, overtakes it.
void lose_scripts_before_a_release(const Oddity& oddity) {
  oddity.with_lease([request = oddity.plain_lock()](World& world, Client& client, Call& lease) {
    for (Node node = 0; node < world.size(); ++node) {
      world.server(node).flush_scripts();
    }
    client.release(lease);
    client.acquire(request, release_at_once(client));
  });
}

// One node does not answer the first swap. While that one is waited for, another goes away that has answered.
void lose_a_voter_between_two_swaps(const Oddity& oddity) {
  oddity.with_lease([unit = oddity.climate.unit](World& world, Client& client, Call& lease) {
    if (!client.traits().first_release) {
      client.link(0).partition(unit / 2);
      client.hand_over(core::Handover::Goal::detach, lease);
      world.timeline.in(world.random.up_to(core::scheduling_slack), [&world, &client, unit] {
        client.link(world.size() - 1).partition(unit / 2);
        client.link(world.size() - 1).reset(false);
      });
    }
  });
}

// The first extensions fill the window. The nodes answer those late, and the next ones not at all.
void stall_behind_many_extensions(const Oddity& oddity) {
  oddity.with_lease([unit = oddity.climate.unit](World& world, Client& client, Call& lease) {
    const Duration stall = Duration(client.config().node_timeout) / 4;
    cut_off(world, client, stall);
    client.extend(lease, unit).on_end = [&world, &client, stall](Call&) { cut_off(world, client, 4 * stall); };
    for (int left = 12; left > 0; --left) {
      client.extend(lease, unit);
    }
  });
}

// The grant and the close come in one turn, so the lease never reaches its caller.
void close_just_after_a_grant(const Oddity& oddity) {
  World& world = oddity.world;
  Client& client = pick_client(world);
  const Duration pause = Duration(client.config().node_timeout) / 2;
  client.acquire(oddity.plain_lock(), release_at_once(client));
  world.timeline.in(world.setup.turn_delay + 1ns, [&client, pause] { client.pause(pause); });
  world.timeline.in(pause, [&client] { client.close(); });
  add_random_client(world, oddity.climate);
}

// The adopter's votes are there, but it reads them only when the lease would have run out.
void pause_during_an_adoption(const Oddity& oddity) {
  oddity.with_lease([unit = oddity.climate.unit](World& world, Client& client, Call& lease) {
    if (!client.traits().first_release) {
      client.hand_over(core::Handover::Goal::detach, lease, [&world, &client, unit](Call& detach) {
        if (detach.handle) {
          client.hand_over(core::Handover::Goal::adopt, detach, release_at_once(client));
          world.timeline.in(world.setup.turn_delay + 1ns, [&client, unit] { client.pause(unit); });
        }
      });
    }
  });
}

// The nodes refuse the SET, and go silent before they are asked who holds its key.
void go_silent_behind_data(const Oddity& oddity) {
  World& world = oddity.world;
  for (Node node = 0; node < world.size(); ++node) {
    world.server(node).data().set(odd_name, "data");
  }
  Client& client = pick_client(world);
  core::Request request = oddity.plain_lock();
  request.outage_wait = client.config().node_timeout / 2;
  client.acquire(request, release_at_once(client));
  world.timeline.in(2 * world.setup.latency,
                    [&world, &client] { cut_off(world, client, client.config().node_timeout); });
}

// A newcomer stays for a record whose key keeps vanishing, and whose holder then turns out to be alive.
void renew_a_record_with_no_key(const Oddity& oddity) {
  World& world = oddity.world;
  const auto write_version = [&world, span = oddity.climate.unit / 2](int version) {
    for (Node node = 0; node < world.size(); ++node) {
      world.server(node).data().set(side_key(keys::record, odd_name),
                                    fmt::format("token {} {} 0", version, span.count()));
    }
  };
  write_version(1);
  Client& client = add_random_client(world, oddity.climate);
  client.acquire(oddity.plain_lock(), release_at_once(client));
  world.timeline.in(oddity.climate.unit / 4, [write_version] { write_version(2); });
}

constexpr std::array oddities{store_data_under_the_name,
                              spoil_a_record,
                              raise_floors_far,
                              raise_floors_far,
                              fill_the_floors,
                              fill_the_count_of_checks,
                              fill_the_seats,
                              leave_many_records,
                              leave_many_readers,
                              leave_many_tickets,
                              leave_many_tickets,
                              leave_resting_tickets,
                              free_a_dead_holders_permit,
                              fill_a_large_semaphore,
                              leave_strangers_notes,
                              make_replicas,
                              give_nodes_a_defect,
                              give_nodes_a_defect,
                              give_nodes_a_defect,
                              lose_scripts_before_a_release,
                              lose_a_voter_between_two_swaps,
                              stall_behind_many_extensions,
                              close_just_after_a_grant,
                              pause_during_an_adoption,
                              go_silent_behind_data,
                              renew_a_record_with_no_key};

}  // namespace

void schedule_oddity(World& world, const Climate& climate) {
  const auto oddity = oddities.at(world.random.below(oddities.size()));
  world.timeline.in(world.random.up_to(climate.length), [&world, &climate, oddity] {
    world.timeline.note("something odd happens");
    oddity({world, climate});
  });
}

void undo_oddity(World& world, const Climate& climate) {
  for (Node node = 0; node < world.size(); ++node) {
    Server& server = world.server(node);
    server.set_replica(false);
    server.defect = Defect::none;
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
