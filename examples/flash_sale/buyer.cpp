// Buys one item after another until the shop is sold out. Run several at once: the lock keeps them from overselling.

#include <chrono>
#include <iostream>
#include <optional>
#include <redlock/redlock.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "shop.hpp"

namespace {

using namespace std::chrono_literals;
using flash_sale::Shop;

constexpr const char* usage = R"(Usage: flash_sale_buyer [--no-lock] [--stock ITEMS] HOST:PORT

Buys from the shop in the Redis server at HOST:PORT, under a lock on the nodes in $REDLOCK_NODES.
--stock starts a new sale first. --no-lock shows what goes wrong without the lock.)";

struct Arguments {
  bool lock = true;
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
    } else if (*word == "--stock" && word + 1 != words.end()) {
      arguments.stock = flash_sale::parse_stock(*++word);
    } else if (colon != std::string::npos) {
      arguments.host = word->substr(0, colon);
      arguments.port = flash_sale::parse_number("the port", word->substr(colon + 1), 65'535);
    } else {
      throw std::invalid_argument(usage);
    }
  }
  if (arguments.port == 0) {
    throw std::invalid_argument(usage);
  }
  return arguments;
}

void take_payment() { std::this_thread::sleep_for(500us); }

int buy_without_lock(Shop& shop) {
  int bought = 0;
  for (long long stock = shop.stock(); stock > 0; stock = shop.stock()) {
    take_payment();
    shop.set_stock(stock - 1);
    shop.add_order(0us);
    ++bought;
  }
  return bought;
}

int buy_with_lock(Shop& shop) {
  const auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  if (!client) {
    throw std::runtime_error(client.error().message());
  }
  int bought = 0;
  while (true) {
    const auto asked = std::chrono::steady_clock::now();
    // Long enough to sit out the default restart guard on nodes that have just started.
    const auto lease = client->acquire("flash_sale:lock", {.wait = 90s});
    if (!lease) {
      throw std::runtime_error(lease.error().message());
    }
    const auto wait = std::chrono::steady_clock::now() - asked;

    const long long stock = shop.stock();
    if (stock <= 0) {
      return bought;
    }
    take_payment();
    // A pause between this check and the write could still outlast the lease. examples/ledger closes that gap.
    if (lease->valid()) {
      shop.set_stock(stock - 1);
      shop.add_order(std::chrono::duration_cast<std::chrono::microseconds>(wait));
      ++bought;
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments = parse({argv + 1, argv + argc});
  Shop shop(arguments.host, arguments.port);
  if (arguments.stock) {
    shop.restock(*arguments.stock);
  }
  const int bought = arguments.lock ? buy_with_lock(shop) : buy_without_lock(shop);
  std::cout << "Sold out. This buyer got " << bought << " of the " << shop.orders() << " items sold.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
