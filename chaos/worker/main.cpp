// One client of a chaos run. It takes every kind of lock, each on a thread of its own, until it is killed.
//
//   chaos_worker SEED [--transfers-only]
//
// Files in its folder give it orders, for as long as they are there:
//
//   park      It stops in a transfer, between the read and the write.
//   ask       It tries again and again for the vault, a lock that nobody takes unasked.
//   hold      The same, and it stops in that transfer.
//   sleep     If it has just started, it does not open its client yet.
//   rush      It also makes transfers and deposits without a rest, so that every account is hot.
//   share     It also shares ten partitions with the other workers, and leaves them politely when the file goes.
//   halt      It stops in a transfer under each of its partitions, between the read and the write.
//   unfenced  It does not enter its fence, so nobody is shut out.

#include <fmt/format.h>

#include <iostream>
#include <random>
#include <redlock/redlock.hpp>
#include <stdexcept>
#include <thread>

#include "checked.hpp"
#include "history.hpp"
#include "orders.hpp"
#include "shards.hpp"
#include "teller.hpp"

namespace chaos {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr int customers = 3;  // As in ledger/names.py.
constexpr int permits = 2;

class Workload {
 public:
  Workload(const redlock::Client& client, milliseconds ttl, unsigned seed)
      : client_(client), ttl_(ttl), random_(seed) {}

  /// A customer's lock covers both of their accounts, so paying another customer takes two locks.
  [[noreturn]] void transfer() {
    Teller teller;
    for (;; rest(100)) {
      const std::string payer = customer();
      const std::string payee = customer();
      const Request request = payer == payee ? Request{"exclusive", {payer}} : Request{"multiple", {payer, payee}};
      lock_and_pay(request, options(true), teller, "park");
    }
  }

  /// Each call tries once, so that the history has every answer of the nodes.
  [[noreturn]] void contest() {
    Teller teller;
    for (;; std::this_thread::sleep_for(20ms)) {
      if (is_ordered("ask") || is_ordered("hold")) {
        lock_and_pay({"exclusive", {"vault"}}, options(0ms, true), teller, "hold");
      }
    }
  }

  [[noreturn]] void rush_transfers() {
    rush([this] {
      Request request{"hot-transfer", {customer(), customer()}};
      while (request.names.back() == request.names.front()) {
        request.names.back() = customer();
      }
      return request;
    });
  }

  [[noreturn]] void rush_deposits() {
    rush([this] { return Request{"deposit", {customer()}}; });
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
  [[noreturn]] void rush(const std::function<Request()>& next_request) {
    Teller teller;
    for (;; std::this_thread::sleep_for(20ms)) {
      while (is_ordered("rush") && lock_and_pay(next_request(), options(2s, true), teller, nullptr)) {
      }
    }
  }

  /// False if the lock was refused.
  bool lock_and_pay(const Request& request, const redlock::LockOptions& options, Teller& teller,
                    const char* stop_order) {
    const auto& names = request.names;
    const auto lease =
        names.size() == 1 ? client_.acquire(names.front(), options) : client_.acquire_all(names, options);
    if (!granted(lease, request)) {
      return false;
    }
    LeaseRecord held(*lease, request);
    teller.pay(order_for(request, held.id()), held, stop_order);
    return true;
  }

  ledger::Transfer order_for(const Request& request, const std::string& id) {
    const auto& names = request.names;
    const int amount = 1 + below(1000);
    if (request.kind == "deposit") {
      return {id, std::nullopt, names.front() + "/current", amount};
    }
    return {id, names.front() + "/current", names.back() + (names.size() == 1 ? "/savings" : "/current"), amount};
  }

  template <class Held>
  static bool granted(const redlock::Result<Held>& lease, const Request& request) {
    if (!lease) {
      record("refused",
             fmt::format(R"("code":"{}","kind":"{}","name":"{}","asked":{})", to_string(lease.error().code()),
                         request.kind, request.names.front(), request.asked.count()));
    }
    return lease.has_value();
  }

  template <class Held>
  static void hold(const redlock::Result<Held>& lease, const Request& request, milliseconds time) {
    if (granted(lease, request)) {
      LeaseRecord(*lease, request).hold_for(time);
    }
  }

  redlock::LockOptions options(milliseconds wait, bool fenced) const {
    return {.ttl = ttl_, .wait = wait, .fenced = fenced, .stop_margin = ttl_ / 4};
  }

  /// Half of the calls queue, and half try once.
  redlock::LockOptions options(bool fenced) { return options(500ms * below(2), fenced); }

  int below(int limit) { return std::uniform_int_distribution(0, limit - 1)(random_); }
  std::string customer() { return fmt::format("customer{}", 1 + below(customers)); }
  void rest(int most_ms) { std::this_thread::sleep_for(milliseconds(below(most_ms))); }

  redlock::Client client_;
  milliseconds ttl_;
  std::mt19937 random_;
};

/// How far the wall clock is ahead of the history's clock.
std::chrono::seconds wall_lead() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch() - now());
}

/// Records how the client sees each node, each step of the wall clock, and the times when this process was not running.
[[noreturn]] void watch(const redlock::Client& client) {
  std::vector<redlock::NodeStatus> before;
  auto last_lead = 0s;
  for (auto last_turn = now();; std::this_thread::sleep_for(40ms)) {
    const auto turn = now();
    if (turn - last_turn > 250ms) {
      record("stalled", fmt::format(R"("since":{})", last_turn.count()), turn);
    }
    last_turn = turn;

    if (const auto lead = wall_lead(); std::chrono::abs(lead - last_lead) > 1s) {
      record("clock", fmt::format(R"("lead":{})", lead.count()));
      last_lead = lead;
    }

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
    start(&Workload::rush_transfers);
    start(&Workload::rush_deposits);
    start(&Workload::rush_deposits);
    std::thread(share_partitions, client, options.max_ttl).detach();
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
