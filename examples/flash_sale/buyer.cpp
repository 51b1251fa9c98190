// Buys one item after another until the shop is sold out. Run several at once: the lock makes them take turns, and the
// fence kit refuses the write of one that has paused past its lease.

#include <chrono>
#include <csignal>
#include <iostream>
#include <optional>
#include <redlock/redlock.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "shop.hpp"

namespace {

using namespace std::chrono_literals;
using flash_sale::Order;
using flash_sale::Shop;

constexpr const char* usage = R"(Usage: flash_sale_buyer [--no-lock | --no-fence] [--pause] [--stock ITEMS] HOST:PORT

Buys from the shop in the Redis server at HOST:PORT, under a lock on the nodes in $REDLOCK_NODES.
--stock starts a new sale first. --no-lock and --no-fence show what goes wrong without each.
--pause stops the process between its first read and its write, until it gets SIGCONT.)";

struct Arguments {
  bool lock = true;
  bool fenced = true;
  bool pause = false;
  std::optional<int> stock;
  std::string host;
  int port = 0;
};

Arguments parse(const std::vector<std::string>& words) {
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::size_t colon = word->rfind(':');
    if (*word == "--no-lock") {
      arguments.lock = false;
    } else if (*word == "--no-fence") {
      arguments.fenced = false;
    } else if (*word == "--pause") {
      arguments.pause = true;
    } else if (*word == "--stock" && word + 1 != words.end()) {
      arguments.stock = flash_sale::parse_stock(*++word);
    } else if (colon != std::string::npos) {
      arguments.host = word->substr(0, colon);
      arguments.port = example::parse_number("the port", word->substr(colon + 1), 1, 65'535);
    } else {
      throw std::invalid_argument(usage);
    }
  }
  if (arguments.port == 0) {
    throw std::invalid_argument(usage);
  }
  return arguments;
}

struct Buyer {
  Shop shop;
  bool pause = false;
  int bought = 0;

  /// False once the shop is sold out. It never looks at the lease, since a pause could come right after any check.
  bool buy(const Order& order) try {
    const long long stock = shop.stock(order);
    if (stock <= 0) {
      return false;
    }
    std::this_thread::sleep_for(500us);  // This stands for the work of a checkout.
    if (std::exchange(pause, false)) {
      std::raise(SIGSTOP);
    }
    shop.sell(order, stock - 1);
    ++bought;
    return true;
  } catch (const example::StaleFence& refusal) {
    std::cout << "refused: " << refusal.what() << '\n' << std::flush;
    return true;
  }
};

void buy_with_lock(Buyer& buyer, bool fenced) {
  const auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  if (!client) {
    throw std::runtime_error(client.error().message());
  }
  while (true) {
    const auto asked = std::chrono::steady_clock::now();
    // Long enough to sit out the default restart guard on nodes that have just started.
    const auto lease = client->acquire(flash_sale::lock_name, {.wait = 90s, .fenced = fenced});
    if (!lease) {
      throw std::runtime_error(lease.error().message());
    }
    const auto wait = std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - asked);
    if (!buyer.buy({.id = lease->token(), .fence = lease->fence(), .wait = wait})) {
      return;
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments = parse({argv + 1, argv + argc});
  Buyer buyer{.shop{arguments.host, arguments.port}, .pause = arguments.pause};
  if (arguments.stock) {
    buyer.shop.restock(*arguments.stock);
  }
  if (arguments.lock) {
    buy_with_lock(buyer, arguments.fenced);
  } else {
    while (buyer.buy({})) {
    }
  }
  std::cout << "Sold out. This buyer got " << buyer.bought << " of the " << buyer.shop.orders() << " items sold.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
