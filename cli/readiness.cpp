#include "readiness.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "clock.hpp"
#include "output.hpp"

namespace redlock::cli {
namespace {

// A new process learns a node's age only in whole seconds, and a running one may have reconnected a little later. So
// their guards can end this much later than that of the client which waits here.
constexpr std::chrono::seconds lag_of_other_clients{2};

std::size_t count_in(const Stats& stats, NodeState state) {
  return static_cast<std::size_t>(std::ranges::count(stats.nodes, state, &NodeStatus::state));
}

}  // namespace

bool quorum_is_connecting(const Client& client) {
  const Stats stats = client.stats();
  const std::size_t quorum = (stats.nodes.size() / 2) + 1;
  const std::size_t voting = count_in(stats, NodeState::voting);
  return voting < quorum && voting + count_in(stats, NodeState::connecting) >= quorum;
}

void wait_for_quorum_to_connect(const Client& client) {
  while (quorum_is_connecting(client)) {
    std::this_thread::sleep_for(look_interval);
  }
}

void wait_for_all_to_connect(const Client& client) {
  while (count_in(client.stats(), NodeState::connecting) > 0) {
    std::this_thread::sleep_for(look_interval);
  }
}

void wait_for_quorum_to_vote(Options options, std::chrono::milliseconds timeout) {
  options.max_ttl = std::min<std::chrono::milliseconds>(options.max_ttl + lag_of_other_clients, std::chrono::hours(24));
  if (const Result<Client> client = Client::open(options)) {
    static_cast<void>(client->wait_ready(timeout));
  }
}

bool wait_for_all_to_vote(const Client& client, std::chrono::milliseconds timeout) {
  const Clock::time_point start = Clock::now();
  wait_for_all_to_connect(client);
  bool has_explained = isatty(STDERR_FILENO) == 0;
  for (Clock::time_point voting_since = Clock::now(); Clock::now() - voting_since < lag_of_other_clients;) {
    const Stats stats = client.stats();
    const auto missing =
        std::ranges::find_if(stats.nodes, [](const NodeStatus& node) { return node.state != NodeState::voting; });
    if (missing != stats.nodes.end()) {
      voting_since = Clock::now();
      if (std::chrono::floor<std::chrono::milliseconds>(voting_since - start) >= timeout) {
        return false;
      }
      if (!std::exchange(has_explained, true)) {
        say(fmt::format("waiting for {}, which is {}: {}.", missing->node, to_string(missing->state), missing->reason));
      }
    }
    std::this_thread::sleep_for(10 * look_interval);
  }
  return true;
}

}  // namespace redlock::cli
