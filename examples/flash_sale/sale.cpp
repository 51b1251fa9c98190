// Runs the sale three times on servers of its own: with no lock, with the lock while a holder pauses, and with the lock
// and the fence kit while a holder pauses and nodes fail.

#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <deque>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "shop.hpp"
#include "support/nodes.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using redlock::support::Nodes;
using redlock::support::Process;

constexpr std::size_t buyer_count = 6;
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

bool has_stopped(const Process& process) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(process.pid()), &info, WSTOPPED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

// One shop, and the processes that buy from it.
class Sale {
 public:
  Sale(int stock, std::vector<std::string> flags, std::vector<std::string> environment)
      : stock_(stock), flags_(std::move(flags)), environment_(std::move(environment)) {
    shop_.restock(stock);
  }

  void open() {
    while (buyers_.size() < buyer_count) {
      add_buyer({});
    }
  }

  /// The first buyer sends itself SIGSTOP after its read, since a signal from here could come at any step.
  void open_with_a_paused_holder() {
    Process& holder = add_buyer({"--pause"});
    wait_until([&] { return has_stopped(holder) || !holder.running(); });
    std::cout << "  at 0 sold: the holder is paused between its read and its write\n";
    open();
    wait_until([&] { return shop_.orders() > 0 || !buyers_.back().running(); });
    start_ = Clock::now();
    std::cout << "  at " << shop_.orders() << " sold: its lease has run out, others are buying, and it wakes\n";
    holder.thaw();
  }

  /// Waits until the shop has refused a buyer, and shows why.
  void show_refusal() {
    const auto refusal = [&] {
      const std::string output = server_.dir().read("buyers");
      const std::size_t start = output.find("refused: ");
      return start == std::string::npos ? "" : output.substr(start, output.find(". ", start) - start);
    };
    wait_until([&] { return !refusal().empty() || over(); });
    if (refusal().empty()) {
      throw std::runtime_error("the late write was not refused:\n" + server_.dir().read("buyers"));
    }
    std::cout << "  its late write is " << refusal() << '\n';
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
    const Milliseconds median = waits.at(waits.size() / 2);
    std::cout << std::fixed << std::setprecision(0) << "  " << grants / duration_.count() << " grants per second"
              << std::setprecision(1) << ", wait median " << median.count() << " ms, p99 " << p99.count() << " ms\n";
  }

 private:
  Process& add_buyer(std::vector<std::string> command) {
    command.insert(command.begin(), {BUYER_PROGRAM, server_.address()});
    command.insert(command.end(), flags_.begin(), flags_.end());
    return buyers_.emplace_back(
        command, Process::Setup{.environment = environment_, .output_file = server_.dir().path() + "/buyers"});
  }

  bool over() { return std::ranges::none_of(buyers_, &Process::running); }

  long long stock_;
  std::vector<std::string> flags_;
  std::vector<std::string> environment_;
  redlock::support::RedisServer server_;
  flash_sale::Shop shop_{"127.0.0.1", server_.port()};
  std::deque<Process> buyers_;
  Clock::time_point start_ = Clock::now();
  std::chrono::duration<double> duration_{};
};

void sell_without_lock(int stock) {
  std::cout << buyer_count << " processes buy " << stock << " items with no lock:\n";
  Sale sale(stock, {"--no-lock"}, {});
  sale.open();
  sale.finish();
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

std::string guard_time() { return std::to_string(max_ttl.count()) + "s"; }

std::vector<std::string> settings_for(const Nodes& nodes) {
  return {"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_MAX_TTL=" + guard_time(), "REDLOCK_RESTART_GUARD=1",
          "REDLOCK_PASSWORD_FILE="};
}

void sell_without_fence(int stock, const Nodes& nodes) {
  std::cout << "\nThe same with the lock, on " << nodes.size() << " Redis nodes, and no fence:\n";
  wait_out_restart_guard(nodes);
  Sale sale(stock, {"--no-fence"}, settings_for(nodes));
  sale.open_with_a_paused_holder();
  sale.finish();
}

long long sell_with_fence(int stock, Nodes& nodes) {
  std::cout << "\nThe same with the lock and the fence kit:\n";
  Sale sale(stock, {}, settings_for(nodes));
  sale.open_with_a_paused_holder();
  sale.show_refusal();

  sale.at_percent(15, "node 1 is killed");
  nodes[0].kill();
  sale.at_percent(30, "node 2 is frozen");
  nodes[1].freeze();
  sale.at_percent(45, "node 1 restarts empty, and has no vote for " + guard_time());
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
  sell_without_fence(stock, nodes);
  if (sell_with_fence(stock, nodes) != stock) {
    throw std::runtime_error("the sale with the fence kit did not match the stock");
  }
} catch (const std::exception& error) {
  if (ending_signal != 0) {
    return 128 + ending_signal;
  }
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
