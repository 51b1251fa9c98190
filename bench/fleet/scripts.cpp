// The longest call of a script at each of the stated limits, by the server's own slow log.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <latch>
#include <stdexcept>
#include <string>
#include <utility>

#include "adapters/checked.hpp"
#include "fleet/fleet.hpp"
#include "redlock/inspect.hpp"

namespace redlock::bench {
namespace {

using namespace std::chrono_literals;

struct Scene {
  Group group{1};
  Client client = support::open_ready(group.options());
  Client other = support::open_ready(group.options());
};

void must_be_busy(const Result<Lease>& outcome) {
  if (outcome || outcome.error().code() != Errc::busy) {
    throw std::runtime_error(outcome ? "a held lock was granted" : outcome.error().message());
  }
}

std::string name_of(int number, std::size_t size) {
  std::string name = std::to_string(number);
  name.resize(std::max(size, name.size()), 'x');
  return name;
}

std::string longest_payload() { return name_of(0, 1024); }

/// Makes that many calls at once, and returns the leases of those that are granted.
std::vector<Lease> all_at_once(int count, const std::function<void(int, Callback<Result<Lease>>)>& call) {
  std::vector<Lease> leases;
  std::latch ended(count);
  for (int number = 0; number < count; ++number) {
    call(number, [&](Result<Lease> outcome) {
      if (outcome) {
        leases.push_back(std::move(*outcome));
      }
      ended.count_down();
    });
  }
  ended.wait();
  return leases;
}

void look_at(const Client& client, const std::string& name) {
  checked(inspect(client, name));
  checked(list_locks(client, ""));
  checked(most_contended(client));
  std::stop_source stop;  // NOLINT(misc-const-correctness): `request_stop` is not const in the standard.
  checked(watch_lock(client, name, 1000, stop.get_token(), [&](const LockReport& /*report*/) { stop.request_stop(); }));
}

void hand_over_and_release(const Scene& scene, Lease lease) {
  checked(lease.extend(40s));
  checked(checked(scene.other.adopt(checked(lease.detach()))).release());
}

template <std::size_t name_size>
void lock_many_names(Scene& scene) {
  std::vector<std::string> names(1000);
  std::ranges::generate(names, [number = 0]() mutable { return name_of(number++, name_size); });
  Lease lease = checked(scene.client.acquire_all(names, {.fenced = true, .payload = longest_payload()}));
  must_be_busy(scene.other.acquire_all(names, {.wait = 400ms}));
  look_at(scene.other, names.front());
  hand_over_and_release(scene, std::move(lease));
}

template <std::size_t name_size>
void take_all_permits(Scene& scene) {
  const std::string name = name_of(0, name_size);
  Lease lease = checked(scene.client.acquire_permits(name, 1000, 1000, {.payload = longest_payload()}));
  must_be_busy(scene.other.acquire_permits(name, 1000, 1000, {.wait = 400ms}));
  must_be_busy(scene.other.acquire_permit(name, 1000, {.wait = 400ms}));
  look_at(scene.other, name);
  hand_over_and_release(scene, std::move(lease));
}

void read_in_a_crowd(Scene& scene) {
  const std::vector<Lease> readers = all_at_once(10'000, [&](int /*number*/, Callback<Result<Lease>> done) {
    scene.client.async_acquire_shared("a", {.ttl = 3s, .wait = 10s, .payload = longest_payload()}, std::move(done));
  });
  must_be_busy(scene.other.acquire("a", {.wait = 1500ms}));
  look_at(scene.other, "a");
}

// The tickets are written by hand, since 10,000 clients would not fit. Half are those of clients that have died.
void queue_in_a_crowd(Scene& scene) {
  Lease lease = checked(scene.client.acquire("a"));
  support::RedisClient node = scene.group[0].connect();
  for (int number = 0; number < 10'000; ++number) {
    const std::string arrival = std::to_string(1'700'000'000'000'000 + number);
    const std::string ticket = arrival + ":r:0123456789abcdef:1";
    node.command({"ZADD", "__redlock__:queue:a", arrival, ticket});
    node.command({"SET", "__redlock__:ticket:" + ticket, number < 5000 ? "1 100 a:1 1 n" : "0 100 a:1 1 n"});
  }
  look_at(scene.other, "a");
  checked(lease.release());
  must_be_busy(scene.other.acquire("a", {.wait = 400ms}));
}

void wait_for_many_names(Scene& scene) {
  const auto take_with = [](const Client& client, std::chrono::milliseconds wait) {
    return all_at_once(10'000, [&](int number, Callback<Result<Lease>> done) {
      client.async_acquire(name_of(number, 20), {.wait = wait, .fenced = true}, std::move(done));
    });
  };
  const std::vector<Lease> leases = take_with(scene.client, 10s);
  take_with(scene.other, 1500ms);
  look_at(scene.other, name_of(0, 20));
}

// Each turn of the loop is so short that the waiters' claims still stand when the leases are released.
void pass_many_names_on(Scene& scene) {
  constexpr int names = 500;
  for (int round = 0; round < 20; ++round) {
    std::vector<Lease> leases = all_at_once(names, [&](int number, Callback<Result<Lease>> done) {
      scene.client.async_acquire(name_of(number, 20), {.wait = 10s}, std::move(done));
    });
    all_at_once(names, [&](int number, Callback<Result<Lease>> done) {
      scene.other.async_acquire(name_of(number, 20), {.wait = 10s, .fenced = true, .payload = longest_payload()},
                                std::move(done));
      if (number + 1 == names) {
        const std::string last_queue = "__redlock__:queue:" + name_of(number, 20);
        wait_until([&] { return scene.group[0].command({"EXISTS", last_queue}).integer == 1; });
        leases.clear();
      }
    });
  }
}

void fence_many_names(Scene& scene) {
  all_at_once(40'000, [&](int number, Callback<Result<Lease>> done) {
    scene.client.async_acquire(name_of(number, number < 35'000 ? 20 : 4096), {.wait = 20s, .fenced = true},
                               std::move(done));
  });
}

void leave_many_records(Scene& scene) {
  support::RedisClient node = scene.group[0].connect();
  for (int number = 0; number < 10'000; ++number) {
    node.command({"SET", "__redlock__:record:" + name_of(number, 20), "token 1 100 0"});
    node.command({"ZADD", "__redlock__:records", "1", name_of(number, 20)});
  }
  wait_until([&] { return node.command({"EXISTS", "__redlock__:records"}).integer == 0; });
}

// A client that closes leaves its leases' records, as one that dies does.
void leave_many_batches(Scene& scene) {
  const Client dying = support::open_ready(scene.group.options());
  const std::vector<Lease> leases = all_at_once(10'000, [&](int number, Callback<Result<Lease>> done) {
    dying.async_acquire(name_of(number, 20), {.ttl = 3s, .auto_renew = false}, std::move(done));
  });
  dying.close();
  wait_until(
      [&] { return scene.group[0].command({"EXISTS", "__redlock__:batches", "__redlock__:records"}).integer == 0; });
}

// In milliseconds.
double longest_script_of(void (*play)(Scene&)) {
  Scene scene;
  scene.group[0].command({"CONFIG", "SET", "slowlog-log-slower-than", "200"});
  scene.group[0].command({"CONFIG", "SET", "slowlog-max-len", "100000"});
  play(scene);
  scene.client.close();
  long long longest = 0;
  for (const support::RedisReply& entry : scene.group[0].command({"SLOWLOG", "GET", "100000"}).elements) {
    if (entry.elements.at(3).elements.at(0).text.starts_with("EVAL")) {
      longest = std::max(longest, entry.elements.at(2).integer);
    }
  }
  return static_cast<double>(longest) / 1000;
}

}  // namespace

// The log has wall time, so one call that the kernel interrupts would decide the result. The best of several runs is
// taken for that reason.
void measure_scripts(std::size_t /*nodes*/) {
  constexpr int runs = 5;
  constexpr auto scenes = std::to_array<std::pair<const char*, void (*)(Scene&)>>(
      {{"1,000 names in a lease", lock_many_names<20>},
       {"The same, of 4 KB each", lock_many_names<4096>},
       {"1,000 permits", take_all_permits<20>},
       {"The same, under a name of 4 KB", take_all_permits<4096>},
       {"10,000 readers", read_in_a_crowd},
       {"10,000 waiters for a name", queue_in_a_crowd},
       {"10,000 names with a waiter each", wait_for_many_names},
       {"500 names that are released to their waiters at once", pass_many_names_on},
       {"40,000 fenced names", fence_many_names},
       {"10,000 dead holders", leave_many_records},
       {"The same, taken in batches", leave_many_batches}});
  fmt::print("| At the limit of | Longest script, best of {} runs | Worst of them |\n|---|--:|--:|\n", runs);
  for (const auto& [label, play] : scenes) {
    std::array<double, runs> longest{};
    std::ranges::generate(longest, [&] { return longest_script_of(play); });
    fmt::print("| {} | {:.1f} ms | {:.1f} ms |\n", label, std::ranges::min(longest), std::ranges::max(longest));
  }
}

}  // namespace redlock::bench
