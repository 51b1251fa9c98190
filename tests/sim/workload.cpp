#include <algorithm>
#include <utility>

#include "admin/calls.hpp"
#include "sim/climate.hpp"

namespace redlock::sim {
namespace {

using core::Kind;
using core::Request;
using Goal = core::Handover::Goal;

// Far above what polls, guards and the keys of dead holders can add up to.
constexpr Duration patience = 30s;

core::Terms draw_terms(Random& random, const Climate& climate) {
  core::Terms terms;
  terms.ttl = climate.unit / random.pick({1, 1, 2, 4});
  terms.stop_margin = terms.ttl * random.pick({0, 1, 1, 4}) / 10;
  terms.max_hold = random.percent(10) ? terms.ttl : forever;
  terms.auto_renew = random.percent(75);
  return terms;
}

Request draw_request(Random& random, const core::Terms& terms) {
  Request request{.names = {random.pick({"a", "a", "a", "b"})}, .terms = terms};
  request.kind = random.pick({Kind::exclusive, Kind::exclusive, Kind::exclusive, Kind::shared, Kind::permit});
  if (request.kind == Kind::permit) {
    request.names = {"p"};
    request.permits = 3;
    request.count = random.pick({1, 1, 1, 2, 2, 3});
  } else if (request.kind == Kind::exclusive) {
    request.fenced = random.percent(50);
    if (random.percent(20)) {
      request.names = random.pick<core::Names>({{"a", "b"}, {"a", "b"}, {"a", "b", "c"}});
    }
  }
  request.payload = random.percent(20) ? "payload" : "";
  return request;
}

std::function<void(Call&)> release_after(World& world, Client& client, Duration hold) {
  return [&world, &client, hold](Call& lease) {
    if (lease.granted()) {
      world.timeline.in(hold, [&client, &lease] { client.release(lease); });
    }
  };
}

std::function<void(Call&)> end_after(World& world, Client& client, Duration hold);

// Several clients get the handle, some in time and some too late.
void pass_handle_on(World& world, Call& detach, Duration hold) {
  Random& random = world.random;
  const Duration ttl = detach.request.value().terms.ttl;
  for (int left = detach.handle ? random.pick({1, 2, 3}) : 0; left > 0; --left) {
    world.timeline.in(random.up_to(ttl * random.pick({0, 0, 1, 4}) / 2), [&world, &detach, hold] {
      if (Client& client = pick_client(world); !client.traits().first_release) {
        auto on_end = end_after(world, client, hold);
        client.hand_over(world.random.percent(30) ? Goal::renew : Goal::adopt, detach, std::move(on_end));
      }
    });
  }
}

// Most leases are released, and the others are handed over.
std::function<void(Call&)> end_after(World& world, Client& client, Duration hold) {
  if (client.traits().first_release || world.random.percent(75)) {
    return release_after(world, client, hold);
  }
  return [&world, &client, hold](Call& lease) {
    if (!lease.granted()) {
      return;
    }
    world.timeline.in(hold, [&world, &client, &lease, hold] {
      if (lease.lease->bid.kind == Kind::exclusive && world.random.percent(40)) {
        client.hand_over(Goal::downgrade, lease, end_after(world, client, hold));
      } else {
        client.hand_over(Goal::detach, lease, [&world, hold](Call& detach) { pass_handle_on(world, detach, hold); });
      }
    });
  };
}

void keep_watching(World& world, Client& client, const std::shared_ptr<admin::WatchState>& watcher, Time until) {
  const Call& call = client.watch(watcher, [&world, &client, watcher, until](const Call& change) {
    if (change.succeeded() && world.now() < until) {
      ++world.judge.tally.changes_told;
      keep_watching(world, client, watcher, until);
    }
  });
  world.timeline.at(until, [&client, &call] { client.cancel(call); });
}

std::shared_ptr<admin::WatchState> draw_watcher(Random& random) {
  admin::WatchState state{.name = random.pick({"a", "p"}),
                          .scope = random.pick({admin::Scope::leader, admin::Scope::all_holders})};
  state.permits = state.scope == admin::Scope::leader ? 0 : 3;
  return std::make_shared<admin::WatchState>(std::move(state));
}

// Releasing by token is safe only for a holder that has stopped.
void make_query(Random& random, Client& client, const Call& earlier) {
  if (earlier.released && earlier.granted()) {
    const core::Bid& bid = earlier.lease->bid;
    client.query(admin::release_token(client.dispatcher(), bid.names.front(), bid.token, {Millis(random.pick({0, 5}))}),
                 2);
  } else if (random.percent(20)) {
    client.query(admin::most_contended(client.dispatcher()), 1);
  } else if (random.percent(50)) {
    random.percent(50) ? client.query(admin::inspect(client.dispatcher(), "a"), 1)
                       : client.query(admin::find_leader(client.dispatcher(), "a"), 1);
  } else {
    random.percent(50) ? client.query(admin::list_locks(client.dispatcher(), ""), 2)
                       : client.query(admin::diagnose(client.dispatcher()), 2);
  }
}

// Asks again before it lets go, so the name is never free unless the queue makes it so.
void keep_coming(World& world, Client& client, const Request& request, const std::shared_ptr<bool>& wanted) {
  client.acquire(request, [&world, &client, request, wanted](Call& lease) {
    world.timeline.in(request.terms.ttl / 4, [&world, &client, request, wanted, &lease] {
      if (*wanted) {
        keep_coming(world, client, request, wanted);
      }
      release_after(world, client, request.terms.ttl / 20)(lease);
    });
  });
}

// Its holds are so short that most waiters' claims still stand at their turn.
void pass_a_name_round(World& world, const Climate& climate) {
  Random& random = world.random;
  for (int left = random.pick({3, 6}); left > 0; --left) {
    world.timeline.in(random.up_to(climate.unit / 10), [&world, &climate] {
      Client& client = pick_client(world);
      Request request{.names = {"a"}, .wait = climate.unit, .fenced = world.random.percent(70)};
      request.terms.ttl = climate.unit;
      request.terms.stop_margin = climate.unit / 10;
      request.payload = world.random.percent(20) ? "payload" : "";
      const Duration hold = world.random.up_to(climate.unit / world.random.pick({2, 20, 20}));
      client.acquire(std::move(request), end_after(world, client, hold));
    });
  }
}

// There are enough for their records to be listed as a batch. Two such calls compete for some of the names.
void take_many_names(World& world, const Climate& climate) {
  Random& random = world.random;
  Client& client = pick_client(world);
  const core::Terms terms = draw_terms(random, climate);
  const Millis wait = climate.unit * random.pick({0, 0, 1});
  for (std::size_t name = random.below(4), end = name + 9; name < end; ++name) {
    Request request{
        .names = {fmt::format("many {}", name)}, .wait = wait, .fenced = random.percent(30), .terms = terms};
    const Duration hold = random.up_to(terms.ttl * random.pick({0, 1}));
    client.acquire(std::move(request), end_after(world, client, hold));
  }
}

bool has_open_calls(World& world) {
  return std::ranges::any_of(world.clients(), [](const Client& client) {
    return client.takes_calls() && !std::ranges::all_of(client.calls(), [](const Call& call) {
             return call.ended && (!call.granted() || call.released);
           });
  });
}

bool takes_a_node_for_misconfigured(Client& client) {
  return client.takes_calls() && std::ranges::any_of(client.engine().stats().nodes, [](const NodeStatus& node) {
           return node.state == NodeState::misconfigured;
         });
}

bool is_refused_over_a_note(Client& client) {
  return client.takes_calls() && !client.dispatcher().nodes.notes().refusal().empty();
}

}  // namespace

// It checks only now and then, since checking after every event would take most of the run's time.
bool comes_true(World& world, Duration interval, const std::function<bool()>& done) {
  const Time end = world.now() + patience;
  while (!done() && !world.judge.violation() && world.now() < end) {
    world.run_for(interval);
  }
  return done();
}

void make_calls(World& world, const Climate& climate, Client& client) {
  Random& random = world.random;
  const core::Terms terms = draw_terms(random, climate);
  const Duration hold = random.up_to(terms.ttl * random.pick({1, 4, 16}) / 8);
  const Millis wait = climate.unit * random.pick({0, 0, 1, 4, 8}) / 4;
  for (int left = random.pick({1, 1, 1, 2, 3}); left > 0; --left) {
    Request request = draw_request(random, terms);
    request.wait = wait;
    if (random.percent(15)) {
      request.outage_wait = climate.unit * random.pick({0, 1, 4}) / 8;
    }
    Call& call = client.acquire(std::move(request), end_after(world, client, hold));
    if (random.percent(10)) {
      world.timeline.in(random.up_to(wait + world.setup.latency), [&client, &call] { client.cancel(call); });
    }
    if (random.percent(8)) {
      world.timeline.in(random.up_to(climate.unit),
                        [&world, &call] { make_query(world.random, pick_client(world), call); });
    }
    if (random.percent(20)) {
      const Millis ttl = climate.unit / random.pick({1, 10});
      world.timeline.in(random.up_to(climate.unit), [&client, &call, ttl] {
        if (call.granted()) {
          client.extend(call, ttl);
        }
      });
    }
  }
  if (random.percent(3)) {
    client.wait_ready(wait);
  }
  if (random.percent(5)) {
    keep_watching(world, client, draw_watcher(random), world.now() + climate.unit);
  }
}

void schedule_calls(World& world, const Climate& climate) {
  if (world.random.percent(40)) {
    world.timeline.in(world.random.up_to(climate.length), [&world, &climate] { pass_a_name_round(world, climate); });
  }
  const Duration start = world.random.up_to(climate.length);
  // The slowest nodes would take longer over so many names than any check waits.
  const bool is_fast = world.server(0).time_per_set < Duration(climate.unit) / 200;
  for (int left = is_fast && world.random.percent(12) ? 2 : 0; left > 0; --left) {
    world.timeline.in(start + world.random.up_to(climate.unit / 4),
                      [&world, &climate] { take_many_names(world, climate); });
  }
  for (std::size_t left = 4 + world.random.below(6); left > 0; --left) {
    world.timeline.in(world.random.up_to(climate.length),
                      [&world, &climate] { make_calls(world, climate, pick_client(world)); });
  }
}

void check_progress(World& world, const Climate& climate) {
  // A call fails at once until its client has heard that the nodes are mended, and slow nodes are late to say so.
  if (!comes_true(world, climate.unit / 8,
                  [&] { return std::ranges::none_of(world.clients(), takes_a_node_for_misconfigured); })) {
    world.judge.fail("progress", "a node that has been mended still counts as misconfigured");
  }
  if (!comes_true(world, climate.unit / 8,
                  [&] { return std::ranges::none_of(world.clients(), is_refused_over_a_note); })) {
    world.judge.fail("progress", "a client is still refused over the note of a client that has gone");
  }

  Random& random = world.random;
  const core::Terms terms{.ttl = climate.unit, .stop_margin = climate.unit / 10};
  const auto wanted = std::make_shared<bool>(true);
  const Kind rival = random.pick({Kind::exclusive, Kind::shared});
  keep_coming(world, pick_client(world), {.kind = rival, .names = {"a"}, .wait = forever, .terms = terms}, wanted);

  std::vector<const Call*> waiters;
  for (int left = 2; left > 0; --left) {
    Request request = draw_request(random, terms);
    request.wait = forever;
    if (request.kind == Kind::permit || request.names.size() > 1) {
      const Request other{.kind = request.kind,
                          .names = {request.kind == Kind::permit ? "p" : "b"},
                          .permits = request.permits,
                          .wait = forever,
                          .terms = terms};
      keep_coming(world, pick_client(world), other, wanted);
    }
    Client& client = pick_client(world);
    waiters.push_back(&client.acquire(std::move(request), release_after(world, client, climate.unit / 20)));
  }
  if (!comes_true(world, climate.unit / 8, [&] { return std::ranges::all_of(waiters, &Call::granted); })) {
    world.judge.fail("progress", "a waiter starves");
  }
  world.timeline.note("the contention stops");
  *wanted = false;
  if (!comes_true(world, climate.unit / 8, [&] { return !has_open_calls(world); })) {
    world.judge.fail("progress", "a call is not served although nobody else wants the lock");
  }
}

void check_sweep(World& world, const Climate& climate) {
  const auto has_none = [&] {
    bool none = true;
    for (core::Node node = 0; node < world.size(); ++node) {
      none = none && !world.server(node).has_records();
    }
    return none;
  };
  world.run_for(10ms);
  if (has_none()) {
    return;
  }
  Client& client = world.add_client({.expiry = world.random.pick({Expiry::confirmed, Expiry::watched})});
  client.acquire({.names = {"z"}, .wait = forever, .terms = {.ttl = climate.unit, .stop_margin = {}}},
                 release_after(world, client, {}));
  if (!comes_true(world, climate.unit / 2, [&] { return has_none() && !has_open_calls(world); })) {
    world.judge.fail("sweep", "a dead holder's record stays");
  }
}

void check_burst(World& world, const Climate& climate) {
  Random& random = world.random;
  Client& client = add_random_client(world, climate);
  const auto all_vote = [&] {
    return std::ranges::count(client.engine().stats().nodes, NodeState::voting, &NodeStatus::state) ==
           std::ssize(world.setup.config.nodes);
  };
  if (!comes_true(world, climate.unit / 2, all_vote)) {
    world.judge.fail("progress", "a new client finds a node that does not vote");
  }
  ++world.judge.tally.bursts;
  world.judge.expect_only_load();
  const Duration time_per_set = Duration(world.setup.config.node_timeout) / (16 * climate.window);
  world.set_speed(time_per_set);
  if (world.size() > 2) {
    world.server(random.below(world.size())).time_per_set *= random.pick({1, 4});
  }
  const core::Terms terms{.ttl = climate.unit, .stop_margin = climate.unit / 10};
  for (const char* name : {"x", "y", "z"}) {
    client.acquire({.names = {name}, .terms = terms}, release_after(world, client, 3 * climate.unit));
  }
  world.run_for(random.up_to(climate.unit));

  // A call is about 4 SETs of work on average, so the nodes would need twice the TTL for all of them.
  const Millis wait = climate.unit * random.pick({0, 0, 1});
  for (auto left = climate.unit / (2 * time_per_set); left > 0; --left) {
    Request request{.names = {std::to_string(left)}, .wait = wait, .fenced = random.percent(30), .terms = terms};
    if (!request.fenced && random.percent(30)) {
      request.kind = Kind::permit;
      request.permits = 8;
    }
    client.acquire(std::move(request), release_after(world, client, {}));
  }
  if (!comes_true(world, climate.unit, [&] { return !has_open_calls(world); })) {
    world.judge.fail("progress", "a call of the burst does not end");
  }
}

}  // namespace redlock::sim
