// Start several of these, until SIGINT or SIGTERM. One leads at a time, and publishes the address that it serves on.
// The others send each new leader an order. Set REDLOCK_NODES first.

#include <iostream>
#include <redlock/redlock.hpp>
#include <thread>

#include "../common/shutdown.hpp"
#include "desk.hpp"

using namespace std::chrono_literals;

namespace {

constexpr const char* name = "leader:matching";

/// One write for each line, since two threads speak.
void say(const std::string& line) { std::cout << line + '\n' << std::flush; }

/// Anyone who can reach the nodes can set a payload, so it is neither used nor shown before it is checked.
void send_order_to(const redlock::Leader& leader) {
  const auto desk = matching::parse_address(leader.payload);
  if (!desk) {
    say("the leader has published no usable address");
  } else if (const auto fence = matching::place_order(*desk, "buy 100 ACME")) {
    say("order taken at " + leader.payload + " with fence " + std::to_string(*fence));
  } else {
    say("no answer at " + leader.payload);
  }
}

void follow(const std::stop_token& stop, const redlock::Client& client, const std::string& own_address) {
  const auto watched =
      redlock::Election(client, name, {.stop = stop}).watch([&](std::optional<redlock::Leader> leader) {
        if (!leader) {
          say("no leader");
        } else if (leader->payload != own_address) {
          send_order_to(*leader);
        }
      });
  if (!watched) {
    std::cerr << watched.error().message() << '\n';
  }
}

redlock::Result<void> stand_for_election(const redlock::Client& client, const std::stop_token& shutdown) {
  matching::Door door;
  const std::jthread follower(follow, client, door.address());

  const redlock::Election election(client, name, {.ttl = 5s, .stop = shutdown, .payload = door.address()});
  return election.run([&](redlock::Term& term) {
    say("leading at " + door.address() + " with fence " + std::to_string(term.fence()));
    matching::Desk desk(door, term.fence());
    desk.serve_until(term.ended());
    say("taking no more calls");
    desk.drain_until(term.lost());  // After a requested stop the lock is still held. After a loss this returns at once.
    say(term.lost().stop_requested() ? "deposed" : "stepped down");
  });
}

}  // namespace

int main() try {
  const std::stop_token shutdown = example::stop_on_signal();
  const auto result =
      redlock::Options::from_env().and_then(redlock::Client::open).and_then([&](const redlock::Client& client) {
        return stand_for_election(client, shutdown);
      });
  if (!result) {
    std::cerr << result.error().message() << '\n';
  }
  return result ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
