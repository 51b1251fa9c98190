#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "protocol/messages.hpp"
#include "sim/timeline.hpp"
#include "testing/memory_node.hpp"

namespace redlock::sim {

/// What a server has when it starts again.
enum class Disk {
  empty,
  stale,    ///< What it had at its last `save`.
  durable,  ///< Every write.
};

/// A Redis process: a memory node with a clock, an uptime, a script cache and subscribers.
class Server {
 public:
  using Listener = std::function<void(const std::string& ticket)>;

  /// It has been up for an hour.
  Server(Timeline& timeline, protocol::Node node);

  Clock clock{.offset = 1'800'000'000s};

  protocol::NodeTime time() const { return clock.read(timeline_.now()) / 1us; }
  testing::Keyspace& data() { return memory_.data(time()); }

  /// Differs after each start, and is 0 while the server is down.
  int run() const { return up_ ? starts_ : 0; }
  protocol::ServerInfo info() const;

  void save() { saved_ = data(); }
  void stop();
  void start(Disk disk);

  void load_scripts() { has_scripts_ = true; }
  void flush_scripts();
  std::vector<protocol::Reply> execute(const protocol::Batch& batch);

  /// A newer connection of the same client takes the place of an older one.
  void subscribe(const std::string& channel, const void* connection, Listener listener);
  void unsubscribe(const std::string& channel, const void* connection);

 private:
  Timeline& timeline_;
  protocol::Node node_;
  testing::MemoryNode memory_;
  testing::Keyspace saved_;
  std::map<std::string, std::pair<const void*, Listener>> subscribers_;
  protocol::NodeTime started_;
  int starts_ = 1;
  bool up_ = true;
  bool has_scripts_ = false;
};

}  // namespace redlock::sim
