#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "client/core.hpp"
#include "testing/memory_node.hpp"
#include "testing/turns.hpp"

namespace redlock::testing {

/// What a `FakeNodes` and its clients share.
class World {
 public:
  explicit World(std::size_t count) : nodes(count), up(protocol::NodeSet::first(count)) {}

  Turns turns;

  // These need the lock of `turns`.

  std::vector<MemoryNode> nodes;
  protocol::NodeSet up;

  Keyspace& data(protocol::Node node) { return nodes[node].data(node_time()); }

  /// Runs the batch, and posts its notices to their clients.
  std::vector<protocol::Reply> execute(protocol::Node node, const protocol::Batch& batch);

  /// Tells a client whether the node is up, and if so its time.
  void report(protocol::Node node, Seat& seat);

  // These take it.

  void add(const std::shared_ptr<client::Core>& core);
  std::vector<std::shared_ptr<client::Core>> cores();

  /// Returns once all that is due has happened, callbacks and what they cause included.
  void settle();

  void advance(protocol::Millis span);

  /// Lets time pass for as long as a blocking call needs it to.
  void run_until(const std::function<bool(protocol::Duration)>& ended_within);

 private:
  protocol::NodeTime node_time() const;
  bool on_thread_of_a_client();

  /// Stops short at the next deadline, so that no renewal is skipped.
  void step_towards(protocol::Instant target);

  std::vector<std::weak_ptr<client::Core>> cores_;
  const std::thread::id test_thread_ = std::this_thread::get_id();
  std::atomic<bool> has_other_threads_ = false;
};

}  // namespace redlock::testing
