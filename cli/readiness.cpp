#include "readiness.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include "clock.hpp"
#include "output.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;
using Millis = std::chrono::milliseconds;

// How much later than this process a running client may start to count a restarted node's guard, which it does on
// reconnecting. If the node went away without a TCP reset, that client must first notice that its connection is silent,
// and may then wait for a connection attempt that got lost.
constexpr auto lag_of_running_clients = 10s;

// Opens a client whose restart guard is longer by that lag, so a node that votes for it votes for running clients too.
// It takes no lock, so its larger max_ttl is not reported to other clients as a disagreement.
Result<Client> open_lagging(Options options) {
  options.max_ttl = std::min<Millis>(options.max_ttl + lag_of_running_clients, 24h);
  return Client::open(options);
}

std::optional<NodeStatus> first_without_vote(const Client& client) {
  const Stats stats = client.stats();
  const auto node =
      std::ranges::find_if(stats.nodes, [](const NodeStatus& each) { return each.state != NodeState::voting; });
  return node == stats.nodes.end() ? std::nullopt : std::optional(*node);
}

}  // namespace

std::size_t quorum_of(const Stats& stats) { return (stats.nodes.size() / 2) + 1; }

std::size_t count_in(const Stats& stats, NodeState state) {
  return static_cast<std::size_t>(std::ranges::count(stats.nodes, state, &NodeStatus::state));
}

bool quorum_is_connecting(const Client& client) {
  const Stats stats = client.stats();
  const std::size_t quorum = quorum_of(stats);
  const std::size_t voting = count_in(stats, NodeState::voting);
  return voting < quorum && voting + count_in(stats, NodeState::connecting) >= quorum;
}

void wait_for_all_to_connect(const Client& client) {
  while (count_in(client.stats(), NodeState::connecting) > 0) {
    std::this_thread::sleep_for(look_interval);
  }
}

bool wait_for_all_to_vote(const Client& client, const Options& options, Millis timeout) {
  const Clock::time_point start = Clock::now();
  const Result<Client> lagging = open_lagging(options);
  if (!lagging) {
    return false;
  }
  wait_for_all_to_connect(client);
  wait_for_all_to_connect(*lagging);
  for (bool has_explained = isatty(STDERR_FILENO) == 0; first_without_vote(*lagging);) {
    const std::optional<NodeStatus> missing = first_without_vote(client);
    // Once every node votes for `client`, the timeout is extended so that waiting out the lag does not cause a failure.
    const Millis waited = std::chrono::floor<Millis>(Clock::now() - start);
    if (waited - (missing ? 0s : 2 * lag_of_running_clients) >= timeout) {
      return false;
    }
    if (missing && !std::exchange(has_explained, true)) {
      say(fmt::format("waiting for {}, which is {}: {}.", missing->node, to_string(missing->state), missing->reason));
    }
    std::this_thread::sleep_for(10 * look_interval);
  }
  return true;
}

}  // namespace redlock::cli
