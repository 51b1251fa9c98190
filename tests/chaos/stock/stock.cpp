// The service of stock.py in C++, with the same arguments and the same bugs, but without the check.

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <random>
#include <redlock/redlock.hpp>
#include <thread>

#include "common/fenced_redis.hpp"

namespace {

using namespace std::chrono_literals;

std::atomic<bool> is_stopping = false;

std::string variable(const char* name) {
  const char* const value = secure_getenv(name);
  if (value == nullptr) {
    throw std::runtime_error(std::string(name) + " is not set");
  }
  return value;
}

class Shop {
 public:
  Shop(const redlock::Client& client, const std::string& address, std::string bug)
      : client_(client),
        database_(address.substr(0, address.find(':')), std::stoi(address.substr(address.find(':') + 1))),
        script_((std::ostringstream() << std::ifstream(STOCK_SCRIPT).rdbuf()).str()),
        bug_(std::move(bug)) {}

  void serve_an_order(const std::string& replica) {
    if (serve(step({"take_order", replica}))) {
      step({"finish_order", replica});
    }
  }

 private:
  std::string step(const std::vector<std::string>& words) { return database_.eval(script_, {}, words).text; }

  void sell(const std::string& order, const std::string& item, const std::string& fence) {
    const int left = std::stoi(step({"read", item, bug_ == "no-fence" || bug_ == "late-fence" ? "" : fence}));
    std::this_thread::sleep_for(2ms);  // Works out the price.
    const std::string key = bug_ == "double-pay" ? "" : order;
    step({"sell", item, bug_ == "no-fence" ? "" : fence, order, std::to_string(left - 1), key});
    std::this_thread::sleep_for(2ms);  // Sends the receipt.
  }

  /// False if the order must be tried again.
  bool serve(const std::string& order) {
    const std::string item = "stock:" + std::to_string(std::stoi(order) % 2);
    const auto lease = client_.acquire(item, {.wait = 500ms, .fenced = true});
    if (!lease) {
      const bool goes_on = bug_ == "unavailable" && lease.error().code() == redlock::Errc::unavailable;
      if (goes_on) {
        sell(order, item, "");
      }
      return goes_on;
    }
    try {
      sell(order, item, std::to_string(lease->fence().value()));
    } catch (const example::StaleFence&) {
      std::cout << "order " << order << ": the database refused a stale fence\n" << std::flush;
      return false;
    }
    return lease->valid();
  }

  redlock::Client client_;
  example::FencedRedis database_;
  std::string script_;
  std::string bug_;
};

}  // namespace

int main(int argc, char** argv) try {
  static_cast<void>(std::signal(SIGTERM, [](int /*number*/) { is_stopping = true; }));
  auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  if (!client) {
    throw std::runtime_error(client.error().message());
  }
  Shop shop(*client, variable("STOCK_DATABASE"), argc > 1 ? argv[1] : "");
  std::minstd_rand random(std::random_device{}());
  while (!is_stopping) {
    shop.serve_an_order(variable("REDLOCK_REPLICA"));
    std::this_thread::sleep_for(1ms * std::uniform_int_distribution(0, 200)(random));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
