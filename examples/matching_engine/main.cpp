// A matching engine whose 64 symbols are shared among however many workers run, each until SIGINT or SIGTERM. Orders,
// books and trades are in a Redis server of their own, behind the fence kit. Set REDLOCK_NODES first.
//
//   matching_engine work alpha localhost 6379 &
//   matching_engine work beta localhost 6379 &
//   redis-cli RPUSH symbols/17/orders "order-1 sell 10 99" "order-2 buy 4 100"
//   redis-cli GET symbols/17/trades
//   matching_engine owner 17
//
// An order that is sent again with the same id is matched once.

#include <csignal>
#include <iostream>
#include <redlock/redlock.hpp>
#include <stdexcept>
#include <vector>

#include "../common/parse_number.hpp"
#include "../common/shutdown.hpp"
#include "desks.hpp"

namespace {

using namespace std::chrono_literals;

redlock::Result<void> work(const redlock::Client& client, const std::stop_token& shutdown, const std::string& name,
                           const matching::Exchange& exchange) {
  matching::Desks desks(exchange);
  const redlock::Partitions symbols(client, "symbols", 64, {.ttl = 5s, .stop = shutdown, .payload = name});
  auto result = symbols.run([&](redlock::Partition partition) { desks.open(std::move(partition)); });
  return result;
}

/// A router would find a worker's address this way, or with `watch`. A stale answer does no harm, given the fence.
redlock::Result<void> show_owner(const redlock::Client& client, int symbol) {
  return redlock::Partitions(client, "symbols", 64).owners().map([&](const redlock::Owners& owners) {
    const auto& owner = owners.at(static_cast<std::size_t>(symbol));
    // Anyone who can reach the nodes can set a payload, so no control character of it reaches the terminal.
    for (const char letter : owner ? owner->payload : "nobody") {
      std::cout << (letter >= ' ' && letter <= '~' ? letter : '?');
    }
    std::cout << '\n';
  });
}

redlock::Result<void> run(const std::vector<std::string>& words) {
  const auto open = [] { return redlock::Options::from_env().and_then(redlock::Client::open); };
  if (words.size() == 4 && words[0] == "work") {
    const matching::Exchange exchange{words[2], example::parse_number("the port", words[3], 1, 65'535)};
    const std::stop_token shutdown = example::stop_on_signal();
    return open().and_then([&](const redlock::Client& client) { return work(client, shutdown, words[1], exchange); });
  }
  if (words.size() == 2 && words[0] == "owner") {
    const int symbol = example::parse_number("the symbol", words[1], 0, 63);
    return open().and_then([&](const redlock::Client& client) { return show_owner(client, symbol); });
  }
  throw std::invalid_argument("usage: matching_engine {work NAME HOST PORT | owner SYMBOL}");
}

}  // namespace

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);  // A desk whose connection breaks gets an error, and hands its symbol on.
  const auto result = run({argv + 1, argv + argc});
  if (!result) {
    throw std::runtime_error(result.error().message());
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
