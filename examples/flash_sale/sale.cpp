// Runs the sale twice on servers of its own: with no lock, and with the lock while its nodes fail.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <deque>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "shop.hpp"
#include "support/nodes.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using redlock::support::Nodes;
using redlock::support::Process;

constexpr int buyer_count = 6;
constexpr int default_stock = 3000;
constexpr std::chrono::seconds max_ttl = 2s;

volatile std::sig_atomic_t ending_signal = 0;

// Leaves by an exception on Ctrl-C, so that destructors end the processes and remove their folders.
template <class Condition>
void wait_until(Condition condition) {
  while (ending_signal == 0 && !condition()) {
    std::this_thread::sleep_for(2ms);
  }
  if (ending_signal != 0) {
    throw std::runtime_error("interrupted");
  }
}

// One shop, and the processes that buy from it.
class Sale {
 public:
  Sale(int stock, std::vector<std::string> buyer_command, const std::vector<std::string>& environment) : stock_(stock) {
    shop_.restock(stock);
    buyer_command.push_back(server_.address());
    for (int i = 0; i < buyer_count; ++i) {
      buyers_.emplace_back(buyer_command,
                           Process::Setup{.environment = environment, .output_file = server_.dir().path() + "/buyers"});
    }
  }

  /// Waits until this much of the stock is sold, and announces what happens then.
  void at_percent(int percent, const std::string& news) {
    wait_until([&] { return shop_.orders() * 100 >= stock_ * percent || over(); });
    std::cout << "  at " << shop_.orders() << " sold: " << news << '\n';
  }

  /// Waits for the end, and returns the number of items sold.
  long long finish() {
    wait_until([&] { return over(); });
    duration_ = Clock::now() - start_;
    if (std::ranges::any_of(buyers_, [](Process& buyer) { return buyer.wait() != 0; })) {
      throw std::runtime_error("a buyer failed:\n" + server_.dir().read("buyers"));
    }
    const long long sold = shop_.orders();
    std::cout << "  sold " << sold << " of " << stock_ << ", oversold " << std::max(sold - stock_, 0LL) << '\n';
    return sold;
  }

  void print_speed() {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    const auto waits = shop_.waits();
    const auto grants = static_cast<double>(waits.size());
    const Milliseconds p99 = waits.at(waits.size() * 99 / 100);
    const Milliseconds mean = std::accumulate(waits.begin(), waits.end(), Milliseconds{}) / grants;
    std::cout << std::fixed << std::setprecision(0) << "  " << grants / duration_.count() << " grants per second"
              << std::setprecision(1) << ", wait mean " << mean.count() << " ms, p99 " << p99.count() << " ms\n";
  }

 private:
  bool over() { return std::ranges::none_of(buyers_, &Process::running); }

  long long stock_;
  redlock::support::RedisServer server_;
  flash_sale::Shop shop_{"127.0.0.1", server_.port()};
  std::deque<Process> buyers_;
  Clock::time_point start_ = Clock::now();
  std::chrono::duration<double> duration_{};
};

void sell_without_lock(int stock) {
  std::cout << buyer_count << " processes buy " << stock << " items with no lock:\n";
  Sale(stock, {BUYER_PROGRAM, "--no-lock"}, {}).finish();
}

void wait_out_restart_guard(const Nodes& nodes) {
  const auto client = redlock::Client::open({.nodes = nodes.addresses(), .max_ttl = max_ttl});
  if (!client) {
    throw std::runtime_error(client.error().message());
  }
  wait_until([&] {
    return std::ranges::all_of(client->stats().nodes,
                               [](const auto& node) { return node.state == redlock::NodeState::voting; });
  });
}

long long sell_with_lock(int stock, Nodes& nodes) {
  std::cout << "\nThe same with the lock, on " << nodes.size() << " Redis nodes:\n";
  wait_out_restart_guard(nodes);
  const std::string guard = std::to_string(max_ttl.count()) + "s";
  Sale sale(stock, {BUYER_PROGRAM},
            {"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_MAX_TTL=" + guard, "REDLOCK_RESTART_GUARD=1",
             "REDLOCK_PASSWORD_FILE="});

  sale.at_percent(15, "node 1 is killed");
  nodes[0].kill();
  sale.at_percent(30, "node 2 is frozen");
  nodes[1].freeze();
  sale.at_percent(45, "node 1 restarts empty, and has no vote for " + guard);
  nodes[0].start();

  const long long sold = sale.finish();
  sale.print_speed();
  return sold;
}

}  // namespace

int main(int argc, char** argv) try {
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    std::signal(number, [](int caught) { ending_signal = caught; });
  }
  std::cout << std::unitbuf;
  const int stock = argc > 1 ? flash_sale::parse_stock(argv[1]) : default_stock;

  Nodes nodes(5);
  sell_without_lock(stock);
  if (sell_with_lock(stock, nodes) != stock) {
    throw std::runtime_error("the sale under the lock did not match the stock");
  }
} catch (const std::exception& error) {
  if (ending_signal != 0) {
    return 128 + ending_signal;
  }
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
