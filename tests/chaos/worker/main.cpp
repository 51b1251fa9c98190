// One client of a chaos run. It takes every kind of lock, each on a thread of its own, until it is killed.
//
//   chaos_worker SEED [--transfers-only]
//
// Files in its folder give it orders, for as long as they are there:
//
//   park    It stops in a transfer, between the read and the write.
//   ask     It tries again and again for the vault, a lock that nobody takes unasked.
//   hold    The same, and it stops in that transfer.
//   sleep   If it has just started, it does not open its client yet.

#include <fmt/core.h>

#include <filesystem>
#include <iostream>
#include <random>
#include <redlock/redlock.hpp>
#include <stdexcept>
#include <thread>

#include "checked.hpp"
#include "history.hpp"
#include "ledger.hpp"

namespace chaos {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr int customers = 3;  // As in harness/ledger.py.
constexpr int permits = 2;

bool is_ordered(const char* order) { return std::filesystem::exists(order); }

class Workload {
 public:
  Workload(const redlock::Client& client, milliseconds ttl, unsigned seed)
      : client_(client), ttl_(ttl), random_(seed) {}

  /// A customer's lock covers both of their accounts, so paying another customer takes two locks.
  [[noreturn]] void transfer() {
    ledger::Ledger accounts;
    for (;; rest(100)) {
      const std::string payer = customer();
      const std::string payee = customer();
      const bool alone = payer == payee;
      const Request request = alone ? Request{"exclusive", {payer}} : Request{"multiple", {payer, payee}};
      const auto lease =
          alone ? client_.acquire(payer, options(true)) : client_.acquire_all(request.names, options(true));
      if (granted(lease, request)) {
        transfer_under(*lease, request, accounts, "park");
      }
    }
  }

  /// Each call tries once, so that the history has every answer of the nodes.
  [[noreturn]] void contest() {
    ledger::Ledger accounts;
    for (;; std::this_thread::sleep_for(20ms)) {
      if (is_ordered("ask") || is_ordered("hold")) {
        const Request request{"exclusive", {"vault"}};
        const auto lease = client_.acquire("vault", {.ttl = ttl_, .fenced = true, .stop_margin = ttl_ / 4});
        if (granted(lease, request)) {
          transfer_under(*lease, request, accounts, "hold");
        }
      }
    }
  }

  [[noreturn]] void read() {
    for (;; rest(400)) {
      const Request request{"shared", {customer()}};
      hold(client_.acquire_shared(request.names.front(), options(false)), request, 40ms);
    }
  }

  /// All workers together ask for more permits than there are.
  [[noreturn]] void use_permits() {
    for (;; rest(400)) {
      const Request request{"permit", {"gateway"}, permits};
      hold(client_.acquire_permit(request.names.front(), permits, options(false)), request, 300ms);
    }
  }

  [[noreturn]] void lead() {
    const redlock::Election election(client_, "leader", {.ttl = ttl_, .stop_margin = ttl_ / 4});
    for (;; rest(100)) {
      const Request request{"leader", {"leader"}};
      hold(election.campaign(), request, milliseconds(below(2000)));
    }
  }

 private:
  void transfer_under(const redlock::Lease& lease, const Request& request, ledger::Ledger& accounts,
                      const char* stop_order) {
    LeaseRecord held(lease, request);
    const auto& names = request.names;
    const ledger::Transfer order{held.id(), names.front() + "/current",
                                 names.back() + (names.size() == 1 ? "/savings" : "/current"), 1 + below(1000)};
    const bool written = pay(accounts, order, lease.fence().value_or(0), held, stop_order);
    held.note(written ? "written" : "stale");
  }

  /// It never looks at the lease, as if it had paused right after a check: the fence alone protects the ledger.
  static bool pay(ledger::Ledger& accounts, const ledger::Transfer& order, std::int64_t fence, LeaseRecord& held,
                  const char* stop_order) {
    const auto balances = accounts.fence_and_read(order, fence);
    if (!balances) {
      return false;
    }
    std::this_thread::sleep_for(5ms);
    if (is_ordered(stop_order)) {
      held.note("parked");
      held.hold_while([&] { return is_ordered(stop_order); });
    }
    return accounts.write(order, balances->after(order), fence) != ledger::Outcome::stale;
  }

  template <class Held>
  static bool granted(const redlock::Result<Held>& lease, const Request& request) {
    if (!lease) {
      record("refused", fmt::format(R"("code":"{}","name":"{}","asked":{})", to_string(lease.error().code()),
                                    request.names.front(), request.asked.count()));
    }
    return lease.has_value();
  }

  template <class Held>
  static void hold(const redlock::Result<Held>& lease, const Request& request, milliseconds time) {
    if (granted(lease, request)) {
      LeaseRecord(*lease, request).hold_for(time);
    }
  }

  /// Half of the calls queue, and half try once.
  redlock::LockOptions options(bool fenced) {
    return {.ttl = ttl_, .wait = 500ms * below(2), .fenced = fenced, .stop_margin = ttl_ / 4};
  }

  int below(int limit) { return std::uniform_int_distribution(0, limit - 1)(random_); }
  std::string customer() { return fmt::format("customer{}", 1 + below(customers)); }
  void rest(int most_ms) { std::this_thread::sleep_for(milliseconds(below(most_ms))); }

  redlock::Client client_;
  milliseconds ttl_;
  std::mt19937 random_;
};

/// Records how the client sees each node, and the times when this process was not running.
[[noreturn]] void watch(const redlock::Client& client) {
  std::vector<redlock::NodeStatus> before;
  for (auto last_turn = now();; std::this_thread::sleep_for(40ms)) {
    const auto turn = now();
    if (turn - last_turn > 250ms) {
      record("stalled", fmt::format(R"("since":{})", last_turn.count()), turn);
    }
    last_turn = turn;

    auto nodes = client.stats().nodes;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (before.empty() || before[node].state != nodes[node].state) {
        record("node", fmt::format(R"("node":{},"state":"{}")", node, to_string(nodes[node].state)));
      }
    }
    before = std::move(nodes);
  }
}

[[noreturn]] void run(unsigned seed, bool transfers_only) {
  record("started", fmt::format(R"("seed":{})", seed));
  while (is_ordered("sleep")) {
    std::this_thread::sleep_for(5ms);
  }

  redlock::Options options = checked(redlock::Options::from_env());
  options.on_log = [](redlock::LogLevel /*level*/, std::string_view line) { std::cerr << line << '\n'; };
  const redlock::Client client = checked(redlock::Client::open(options));

  const auto start = [&](void (Workload::*job)()) {
    std::thread(job, Workload(client, options.max_ttl, ++seed)).detach();
  };
  start(&Workload::transfer);
  if (!transfers_only) {
    start(&Workload::read);
    start(&Workload::use_permits);
    start(&Workload::lead);
    start(&Workload::contest);
  }
  watch(client);
}

}  // namespace
}  // namespace chaos

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3 || (argc == 3 && std::string_view(argv[2]) != "--transfers-only")) {
    throw std::runtime_error("usage: chaos_worker SEED [--transfers-only]");
  }
  chaos::run(static_cast<unsigned>(std::stoul(argv[1])), argc == 3);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
