#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/messages.hpp"
#include "sim/timeline.hpp"
#include "testing/memory_node.hpp"

namespace redlock::sim {

/// What a server has when it starts again.
enum class Disk {
  empty,
  stale,    ///< What it had at its last `save`.
  durable,  ///< Every write.
};

/// A Redis process: a memory node with a clock, a speed, a disk and subscribers.
class Server {
 public:
  using Listener = std::function<void(const std::string& ticket)>;

  /// It has been up for an hour.
  Server(Timeline& timeline, core::Node node);

  Clock clock{.offset = start_of_world};
  bool scan_never_ends = false;
  Duration time_per_set{};  ///< Other commands take a multiple of it. With zero, the server has no limit.

  core::NodeTime time() const { return clock.read(timeline_.now()) / 1us; }
  testing::Keyspace& data() { return memory_.data(time()); }

  /// Differs after each start, and is 0 while the server is down.
  int run() const { return up_ ? starts_ : 0; }

  void save() { saved_ = data(); }
  void stop();
  void start(Disk disk);
  void start_as_promoted_replica();

  void flush(bool by_swap);
  void flush_scripts();
  void stamp_long_ago() { memory_.stamp_long_ago(time()); }

  /// CONFIG RESETSTAT.
  void reset_counters() { memory_.flushes = memory_.moves = 0; }

  /// Puts the batch behind the work that has come before it, and returns when it is done.
  Time queue_up(const core::Batch& batch);
  std::vector<core::Reply> execute(const core::Batch& batch);

  /// A newer connection of the same client takes the place of an older one.
  void subscribe(const std::string& channel, const void* connection, Listener listener);
  void unsubscribe(const std::string& channel, const void* connection);

 private:
  void name_run();

  Timeline& timeline_;
  core::Node node_;
  testing::MemoryNode memory_;
  testing::Keyspace saved_;
  std::map<std::string, std::pair<const void*, Listener>> subscribers_;
  Time busy_until_ = Time::min();
  int starts_ = 1;
  bool up_ = true;
};

}  // namespace redlock::sim
