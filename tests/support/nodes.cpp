#include "support/nodes.hpp"

#include <algorithm>
#include <stdexcept>

namespace redlock::support {

Nodes::Nodes(std::size_t count, const ServerSetup& setup) {
  while (servers_.size() < count) {
    servers_.emplace_back(setup);
  }
}

std::vector<std::string> Nodes::addresses() const {
  std::vector<std::string> addresses(servers_.size());
  std::ranges::transform(servers_, addresses.begin(), &RedisServer::address);
  return addresses;
}

std::string Nodes::address_list() const {
  std::string list;
  for (const std::string& address : addresses()) {
    list += (list.empty() ? "" : ",") + address;
  }
  return list;
}

Options Nodes::options() const {
  return {.nodes = addresses(), .node_timeout = std::chrono::hours(1), .restart_guard = false};
}

Client Nodes::open() const { return open_ready(options()); }

std::size_t Nodes::count_key(const std::string& key) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      servers_, [&](const RedisServer& server) { return server.command({"EXISTS", key}).integer == 1; }));
}

Client open_ready(const Options& options) {
  const Result<Client> client = Client::open(options);
  const Result<void> ready = client ? client->wait_ready(std::chrono::seconds(60)) : tl::unexpected(client.error());
  if (!ready) {
    throw std::runtime_error(ready.error().message());
  }
  return *client;
}

}  // namespace redlock::support
