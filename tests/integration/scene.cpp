#include "integration/scene.hpp"

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace redlock::support {
namespace {

constexpr std::chrono::milliseconds before_keys_expire = 15s;

template <class T>
T value_of(Result<T> result) {
  if (!result) {
    throw std::runtime_error(result.error().message());
  }
  return std::move(*result);
}

std::vector<std::string> lock_user_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), LOCK_USER);
  return arguments;
}

std::vector<std::string> with_variables_for(const Options& options, std::vector<std::string> environment) {
  std::string& nodes = environment.emplace_back("REDLOCK_NODES=");
  for (const std::string& node : options.nodes) {
    nodes += node + ",";
  }
  environment.push_back("REDLOCK_NODE_TIMEOUT=" + std::to_string(options.node_timeout.count()) + "ms");
  environment.push_back("REDLOCK_MAX_TTL=" + std::to_string(options.max_ttl.count()) + "ms");
  environment.push_back(std::string("REDLOCK_EXPIRY=") + to_string(options.expiry));
  environment.emplace_back(options.restart_guard ? "REDLOCK_RESTART_GUARD=1" : "REDLOCK_RESTART_GUARD=0");
  return environment;
}

// These are the scripts that name no key: the health check's, and those that clear records away.
bool is_upkeep(std::string_view command) {
  return command.starts_with(R"("EVALSHA")") && command.substr(command.find(' ', 10)).starts_with(R"( "0" )");
}

}  // namespace

Options options_for(std::vector<std::string> addresses, std::chrono::milliseconds node_timeout) {
  return {.nodes = std::move(addresses), .node_timeout = node_timeout, .restart_guard = false};
}

Client open_now(const Options& options) { return value_of(Client::open(options)); }

Lease hold_everywhere(const Client& client, const Nodes& nodes, const std::string& name, const LockOptions& options) {
  Lease lease = value_of(client.acquire(name, options));
  if (const auto everywhere = ends_up_on(nodes, name, nodes.size()); !everywhere) {
    throw std::runtime_error(everywhere.message());
  }
  return lease;
}

std::future<Result<Lease>> start_acquire(const Client& client, std::string_view name, const LockOptions& options) {
  std::promise<Result<Lease>> promise;
  auto future = promise.get_future();
  client.async_acquire(name, options, [promise = std::move(promise)](Result<Lease> lease) mutable {
    promise.set_value(std::move(lease));
  });
  return future;
}

int lock_many(const Client& client, const std::string& prefix, int count, const LockOptions& options) {
  constexpr int at_a_time = 500;
  int granted = 0;
  for (int first = 0; first < count; first += at_a_time) {
    std::deque<std::future<Result<Lease>>> calls;
    for (int number = first; number < std::min(first + at_a_time, count); ++number) {
      calls.push_back(start_acquire(client, prefix + std::to_string(number), options));
    }
    for (auto& call : calls) {
      granted += call.get() ? 1 : 0;
    }
  }
  return granted;
}

::testing::AssertionResult contains(std::string_view text, std::string_view words) {
  return ::testing::AssertionResult(text.find(words) != std::string_view::npos) << "the text is: " << text;
}

::testing::AssertionResult becomes(const Client& client, std::size_t node, NodeState state, std::string_view words) {
  NodeStatus status;
  const bool reached = eventually([&] {
    status = client.stats().nodes.at(node);
    return status.state == state && contains(status.reason, words);
  });
  return ::testing::AssertionResult(reached) << "it is " << to_string(status.state) << ": " << status.reason;
}

::testing::AssertionResult ends_up_on(const Nodes& nodes, const std::string& key, std::size_t count) {
  if (eventually([&] { return nodes.count_key(key) == count; }, before_keys_expire)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << nodes.count_key(key) << " nodes have the key";
}

bool end_up_empty(Nodes& nodes) {
  const auto is_empty = [](const RedisServer& node) { return node.count_lock_keys() == 0; };
  return eventually([&] { return std::ranges::all_of(nodes, is_empty); }, before_keys_expire);
}

bool is_told_of_loss(const Lease& lease) {
  return eventually([&] { return lease.lost().stop_requested(); });
}

std::size_t count_answers(const Error& error, std::string_view words) {
  return static_cast<std::size_t>(std::ranges::count_if(
      error.nodes(), [&](const NodeAnswer& node) { return static_cast<bool>(contains(node.answer, words)); }));
}

long long info_number(const RedisServer& server, const std::string& label) {
  const std::string info = server.command({"INFO", "all"}).text;
  const std::size_t at = info.find("\n" + label);
  return at == std::string::npos ? 0 : std::stoll(info.substr(at + 1 + label.size()));
}

long long calls_of(const RedisServer& server, const std::string& command) {
  return info_number(server, "cmdstat_" + command + ":calls=");
}

Monitor::Monitor(const RedisServer& server) : server_(server), feed_(server.connect()) { feed_.command({"MONITOR"}); }

std::vector<std::string> Monitor::commands() {
  server_.command({"ECHO", "the end"});
  std::vector<std::string> commands;
  for (std::string line = feed_.read().text; !line.ends_with(R"("the end")"); line = feed_.read().text) {
    // The tests themselves come through the Unix socket, and scripts are marked "lua".
    const bool from_client = contains(line.substr(0, line.find(']')), "127.0.0.1:");
    std::string command = line.substr(line.find('"'));
    if (from_client && command != R"("INFO")" && command != R"("TIME")" && command != R"("PING")" &&
        !command.starts_with(R"("SUBSCRIBE")") && !is_upkeep(command)) {
      commands.push_back(std::move(command));
    }
  }
  return commands;
}

Links::Links(Nodes& nodes) {
  for (const RedisServer& node : nodes) {
    proxies_.emplace_back(node.port());
  }
}

std::vector<std::string> Links::addresses() const {
  std::vector<std::string> addresses(proxies_.size());
  std::ranges::transform(proxies_, addresses.begin(), &Proxy::address);
  return addresses;
}

LockUser::LockUser(const std::vector<std::string>& arguments, const Options& options,
                   std::vector<std::string> environment)
    : Watched(lock_user_command(arguments), with_variables_for(options, std::move(environment))) {}

std::string LockUser::last_words() {
  EXPECT_TRUE(eventually([&] { return !process.running(); }));
  process.signal(SIGKILL);
  EXPECT_EQ(process.wait(), 0) << output();
  return output();
}

}  // namespace redlock::support
