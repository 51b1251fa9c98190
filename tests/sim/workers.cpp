#include "sim/workers.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "admin/calls.hpp"
#include "sim/climate.hpp"

namespace redlock::sim {

Worker::Worker(World& world, Client& process, const core::Request& partition)
    : client(process), run(process.work(partition)), count(partition.permits), world_(world) {
  await_gain();
}

void Worker::await_gain() {
  std::stop_source end;
  client.next_gain(run, end, [this, end](Call& lease) {
    if (!lease.granted()) {
      return;
    }
    partitions_.emplace_back(lease, end.get_token(), [this, &lease, is_draining = std::make_shared<bool>()] {
      if (!std::exchange(*is_draining, true)) {
        world_.timeline.in(drain_time, [this, &lease] { client.release(lease); });
      }
    });
    await_gain();
  });
}

std::size_t Worker::size() const {
  return static_cast<std::size_t>(std::ranges::count_if(partitions_, [this](const Partition& each) {
    return each.lease.held() && !each.ended.stop_requested() && world_.now() < each.lease.valid_until;
  }));
}

core::Request partition_of(int count, Millis ttl) {
  return {.kind = core::Kind::permit,
          .names = {"s"},
          .permits = count,
          .wait = forever,
          .fenced = true,
          .terms = {.ttl = ttl, .stop_margin = ttl / 10}};
}

bool are_balanced(const std::deque<Worker>& workers) {
  std::vector<std::size_t> shares;
  std::vector<int> counts;
  for (const Worker& worker : workers) {
    if (worker.is_running()) {
      shares.push_back(worker.size());
      counts.push_back(worker.count);
    }
  }
  const std::size_t total = std::reduce(shares.begin(), shares.end());
  return !shares.empty() && std::ranges::max(shares) - std::ranges::min(shares) <= 1 &&
         std::ranges::all_of(counts, [total](int count) { return std::cmp_equal(count, total); });
}

void schedule_workers(World& world, const Climate& climate, std::deque<Worker>& workers) {
  Random& random = world.random;
  const int usual_count = random.pick({1, 3, 4, 7});
  for (std::size_t left = 2 + random.below(4); left > 0; --left) {
    world.timeline.in(random.up_to(climate.length) * random.pick({0, 1, 1}), [&, usual_count] {
      Client& client = pick_client(world);
      if (client.traits().first_release) {
        return;
      }
      const int count = random.percent(10) ? usual_count + 1 : usual_count;
      Worker& worker = workers.emplace_back(world, client, partition_of(count, climate.unit / random.pick({1, 1, 2})));
      worker.drain_time = random.up_to(climate.unit * random.pick({0, 1, 8}) / 4);
      if (random.percent(25)) {
        world.timeline.in(random.up_to(climate.unit), [&worker] { worker.stop(); });
      }
      world.timeline.in(random.up_to(climate.unit),
                        [&client, count] { client.query(admin::find_owners(client.dispatcher(), "s", count), 2); });
    });
  }
}

void check_balance(World& world, const Climate& climate, std::deque<Worker>& workers) {
  const auto running = [&] { return std::ranges::count_if(workers, &Worker::is_running); };
  const auto gains = [&] {
    return std::transform_reduce(workers.begin(), workers.end(), std::size_t{}, std::plus(),
                                 std::mem_fn(&Worker::gains));
  };

  // Shares that look even may still change once, when the lease of a worker that died in the storm runs out.
  const auto has_settled = [&] {
    const std::size_t before = gains();
    const bool was_balanced = are_balanced(workers);
    world.run_for(was_balanced ? 2 * climate.unit : Duration());
    return running() == 0 || (was_balanced && are_balanced(workers) && gains() == before);
  };
  if (!comes_true(world, climate.unit, has_settled)) {
    world.judge.fail("balance", "the workers do not come to even shares that stay");
  }
  world.judge.tally.balances += running() > 1 ? 1U : 0U;
  for (Worker& worker : workers) {
    if (worker.run.error && !worker.run.failed_with(Errc::cancelled) && !worker.run.failed_with(Errc::closed) &&
        worker.run.error->message().find("same count") == std::string::npos) {
      world.judge.fail("balance", "a worker gave up: " + worker.run.error->message());
    }
    worker.stop();
  }
}

}  // namespace redlock::sim
