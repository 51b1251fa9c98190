#include "harness/stage.hpp"

#include <array>
#include <sstream>
#include <thread>

#include "adapters/socket.hpp"

namespace redlock::bench {
namespace {

constexpr std::string_view ok = "+OK\r\n";

std::string read_until_ok(const Socket& socket) {
  std::string text;
  std::array<char, 65536> buffer{};
  while (!text.ends_with(ok)) {
    text += socket.receive(buffer);
  }
  return text;
}

}  // namespace

Stage::Stage(Servers servers, const Workload& workload, const GivenServers& given) : trouble_(workload.trouble) {
  // Servers that are not ours are never killed or reconfigured.
  const bool harmless = trouble_ == Trouble::none || trouble_ == Trouble::delay;
  if (servers == Servers::given || (servers == Servers::redis && harmless && !given.addresses.empty())) {
    addresses_ = given.addresses;
    processes_ = given.processes;
  } else if (servers != Servers::none) {
    const support::ServerSetup synced{.arguments = {"--appendonly", "yes", "--appendfsync", "always"}};
    support::Nodes& nodes =
        nodes_.emplace(workload.nodes, servers == Servers::synced_redis ? synced : support::ServerSetup{});
    addresses_ = nodes.addresses();
    for (support::RedisServer& server : nodes) {
      processes_.push_back(server.process().pid());
    }
  }
  for (std::string& address : addresses_) {
    const int port = loopback_port(address);
    address = "127.0.0.1:" + std::to_string(port);
    if (trouble_ == Trouble::delay) {
      proxies_.emplace_back(port).delay(std::chrono::milliseconds(1));
      address = proxies_.back().address();
    }
  }
}

std::string Stage::address_list() const {
  std::string list;
  for (const std::string& address : addresses_) {
    list += (list.empty() ? "" : ",") + address;
  }
  return list;
}

void Stage::strike() {
  for (std::size_t node = 0; nodes_ && node < 2; ++node) {
    if (trouble_ == Trouble::two_dead) {
      (*nodes_)[node].kill();
    } else if (trouble_ == Trouble::two_frozen) {
      (*nodes_)[node].freeze();
    }
  }
}

// Nothing else in a run of held leases calls PEXPIRE.
double Stage::count_renewals() const {
  constexpr std::string_view field = "cmdstat_pexpire:calls=";
  double sum = 0;
  for (const std::string& address : addresses_) {
    const Socket socket(address);
    socket.send("INFO commandstats\r\nQUIT\r\n");
    const std::string counters = read_until_ok(socket);
    const std::size_t at = counters.find(field);
    sum += at == std::string::npos ? 0 : std::stod(counters.substr(at + field.size()));
  }
  return sum / static_cast<double>(addresses_.size());
}

// The counters of INFO cannot tell a client's commands from a script's. MONITOR can.
std::size_t Stage::count_commands(std::chrono::milliseconds period) const {
  const std::vector<Socket> monitors(addresses_.begin(), addresses_.end());
  for (const Socket& monitor : monitors) {
    monitor.send("MONITOR\r\n");
  }
  std::this_thread::sleep_for(period);
  for (const Socket& monitor : monitors) {
    monitor.send("PING\r\nQUIT\r\n");
  }
  std::size_t commands = 0;
  for (const Socket& monitor : monitors) {
    std::array<char, ok.size()> greeting{};
    monitor.receive(greeting);
    std::istringstream lines(read_until_ok(monitor));
    for (std::string line; std::getline(lines, line) && !line.starts_with("+PONG");) {
      commands += line.find(" lua] ") == std::string::npos ? 1 : 0;
    }
  }
  return commands;
}

}  // namespace redlock::bench
