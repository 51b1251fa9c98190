#include "sim/server.hpp"

#include <array>
#include <utility>

#include "sim/describe.hpp"

namespace redlock::sim {

Server::Server(Timeline& timeline, protocol::Node node)
    : timeline_(timeline), node_(node), started_(time() - (1h / 1us)) {}

protocol::ServerInfo Server::info() const {
  constexpr protocol::NodeTime second = 1s / 1us;
  return {.run_id = std::to_string((1000 * node_) + static_cast<std::size_t>(starts_)),
          .uptime_seconds = (time() / second) - (started_ / second)};
}

void Server::stop() {
  timeline_.note("n{} stops", node_);
  up_ = false;
}

void Server::start(Disk disk) {
  constexpr std::array contents{"empty", "with stale data", "with all its data"};
  timeline_.note("n{} starts {}", node_, contents.at(static_cast<std::size_t>(disk)));
  if (disk == Disk::durable) {
    save();
  } else if (disk == Disk::empty) {
    saved_ = {};
  }
  memory_ = testing::MemoryNode();
  data() = saved_;
  subscribers_.clear();
  started_ = time();
  ++starts_;
  up_ = true;
  has_scripts_ = false;
}

void Server::flush_scripts() {
  timeline_.note("n{} loses its scripts", node_);
  has_scripts_ = false;
}

std::vector<protocol::Reply> Server::execute(const protocol::Batch& batch) {
  testing::MemoryNode::Result result;
  if (has_scripts_ || batch.op == protocol::Op::set) {
    result = memory_.execute(batch, time());
  } else {
    result.replies.assign(batch.commands.size(), {.verdict = protocol::Verdict::unloaded});
  }
  for (std::size_t i = 0; timeline_.tracing() && i < batch.commands.size(); ++i) {
    timeline_.note("  n{} runs {}: {}", node_, describe(batch.commands[i]), describe(result.replies[i]));
  }
  for (const auto& [channel, ticket] : result.notices) {
    timeline_.note("  n{} wakes ticket {:.18}", node_, ticket);
    subscribers_.at(channel).second(ticket);
  }
  return std::move(result.replies);
}

void Server::subscribe(const std::string& channel, const void* connection, Listener listener) {
  memory_.subscribe(channel);
  subscribers_[channel] = {connection, std::move(listener)};
}

void Server::unsubscribe(const std::string& channel, const void* connection) {
  const auto found = subscribers_.find(channel);
  if (found != subscribers_.end() && found->second.first == connection) {
    memory_.unsubscribe(channel);
    subscribers_.erase(found);
  }
}

}  // namespace redlock::sim
