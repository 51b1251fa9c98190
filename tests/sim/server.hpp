#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "protocol/batch.hpp"
#include "protocol/config.hpp"
#include "sim/timeline.hpp"
#include "testing/memory_node.hpp"

namespace redlock::sim {

/// What a server has when it starts again.
enum class Disk {
  empty,
  stale,    ///< What it had at its last `save`.
  durable,  ///< Every write.
};

/// What can be wrong with a server that is running, and that has its data.
enum class Defect {
  none,
  full,            ///< It refuses every new lock, as a server does that has reached its maxmemory.
  loading,         ///< It refuses every command.
  denies_keys,     ///< Its ACL refuses every command of a lock.
  denies_loading,  ///< Its ACL refuses SCRIPT LOAD.
  fails_checks,    ///< The script of a health check ends in an error.
  hides_info,
  evicts,
  has_replicas,
  same_run_id,  ///< All servers with this defect look like one.
};

/// What a server went back to.
struct Rollback {
  int number = 0;
  std::uint64_t stamp = 0;
  std::int64_t checks = 0;
};

/// Every server of every world shares it, so that the scripts are compiled once. The simulator has only one thread.
testing::Interpreter& shared_interpreter();

/// A Redis process: a memory node with a clock, a speed, a disk and subscribers.
class Server {
 public:
  using Listener = std::function<void(const std::string& ticket)>;

  /// It has been up for an hour.
  Server(Timeline& timeline, core::Node node);

  Clock clock{.offset = start_of_world};
  bool scan_never_ends = false;
  Defect defect = Defect::none;
  Duration time_per_set{};  ///< Other commands take a multiple of it. With zero, the server has no limit.

  core::NodeTime time() const { return clock.read(timeline_.now()) / 1us; }
  testing::Keyspace& data() { return memory_.data(time()); }

  /// Differs after each start, and is 0 while the server is down.
  int run() const { return up_ ? starts_ : 0; }

  void save() { saved_ = data(); }
  void stop();
  void start(Disk disk);
  void start_as_promoted_replica();
  void start_as_standby();

  /// Goes back to its last `save` within the same run, as a restored snapshot of its machine does.
  void roll_back();
  const Rollback& last_rollback() const { return last_rollback_; }

  /// Deletes the keys of locks and permits, and leaves their records.
  void delete_keys();

  /// Whether any record, or any entry of their index, is left.
  bool has_records();

  /// The id and the watched time of its stamp.
  core::Stamp stamp();

  void flush(bool by_swap);
  /// A swap with a database that has what this one had at its last `save`.
  void swap_back();
  /// REPLICAOF with a master that cannot be reached, so that it keeps its data, or REPLICAOF NO ONE.
  void set_replica(bool is_replica);

  void flush_scripts();
  bool has_scripts() const;
  void stamp_long_ago() { memory_.stamp_long_ago(time()); }

  const testing::MemoryNode::Work& work() const { return memory_.work; }

  /// CONFIG RESETSTAT.
  void reset_counters() { memory_.calls.clear(); }

  /// Puts the batch behind the work that has come before it, and returns when it is done.
  Time queue_up(const core::Batch& batch);
  Time idle_at() const { return std::max(busy_until_, timeline_.now()); }
  core::BatchReply execute(const core::Batch& batch, const core::Config& config = {});

  /// A newer connection of the same client takes the place of an older one.
  void subscribe(const std::string& channel, const void* connection, Listener listener);
  void unsubscribe(const std::string& channel, const void* connection);

 private:
  void name_run();

  Timeline& timeline_;
  core::Node node_;
  testing::MemoryNode memory_{shared_interpreter()};
  testing::Keyspace saved_;
  Rollback last_rollback_;
  core::BatchReply endless_page_;
  std::map<std::string, std::pair<const void*, Listener>> subscribers_;
  Time busy_until_ = Time::min();
  int starts_ = 1;
  bool up_ = true;
};

}  // namespace redlock::sim
