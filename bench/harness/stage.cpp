#include "harness/stage.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <stdexcept>

#include "adapters/adapter.hpp"

namespace redlock::bench {
namespace {

std::string read_until(const Socket& socket, std::string_view ending) {
  std::string text;
  std::array<char, 65536> buffer{};
  while (!text.ends_with(ending)) {
    text += socket.receive(buffer);
  }
  return text;
}

}  // namespace

Stage::Stage(const Workload& workload, const Contender& contender, const Settings& settings) {
  if (contender.servers == Servers::given) {
    const auto given = settings.given.find(contender.name);
    if (given == settings.given.end()) {
      throw std::runtime_error(contender.name + " needs servers of its own: run it through scripts/bench");
    }
    for (const std::string& address : given->second.addresses) {
      addresses_.push_back("127.0.0.1:" + std::to_string(loopback_port(address)));
    }
    processes_ = given->second.processes;
  } else if (contender.servers != Servers::none) {
    support::ServerSetup setup{.environment = {"LD_PRELOAD=" EARLY_BOOT}};
    if (contender.servers == Servers::synced_redis) {
      setup.arguments = {"--appendonly", "yes", "--appendfsync", "always"};
    }
    for (support::RedisServer& server : nodes_.emplace(workload.nodes, setup)) {
      server.stamp_long_ago();
      processes_.push_back(server.process().pid());
      addresses_.push_back(server.address());
      if (workload.delay.count() > 0) {
        proxies_.emplace_back(server.port()).delay(workload.delay);
        addresses_.back() = proxies_.back().address();
        probes_.emplace_back(addresses_.back());
      }
    }
  }
}

std::string Stage::address_list() const { return join_list(addresses_); }

void Stage::strike() {
  if (nodes_) {
    (*nodes_)[0].freeze();
  } else if (kill(processes_.at(0), SIGKILL) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot kill the leader");
  }
}

double Stage::measure_round_trip_us() const {
  std::vector<double> micros;
  for (const Socket& probe : probes_) {
    const std::int64_t start = now();
    probe.send("PING\r\n");
    read_until(probe, "+PONG\r\n");
    micros.push_back(static_cast<double>(now() - start) / 1e3);
  }
  std::ranges::sort(micros);
  return micros.at(micros.size() / 2);
}

// Nothing else in a run of held leases calls PEXPIRE.
double Stage::count_renewals() const {
  constexpr std::string_view field = "cmdstat_pexpire:calls=";
  double sum = 0;
  for (const std::string& address : addresses_) {
    const Socket socket(address);
    socket.send("INFO commandstats\r\nQUIT\r\n");
    const std::string counters = read_until(socket, "+OK\r\n");
    const std::size_t at = counters.find(field);
    sum += at == std::string::npos ? 0 : std::stod(counters.substr(at + field.size()));
  }
  return sum / static_cast<double>(addresses_.size());
}

}  // namespace redlock::bench
