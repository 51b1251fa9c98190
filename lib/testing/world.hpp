#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/runtime.hpp"
#include "testing/round_trip.hpp"
#include "testing/virtual_time.hpp"

namespace redlock::testing {

/// What a `FakeNodes` and its clients share.
class World {
 public:
  explicit World(std::size_t count);

  VirtualTime time;

  core::NodeTime node_time() const;

  // The caller must hold the lock of `time` to use the following members.

  Interpreter interpreter;
  std::vector<MemoryNode> nodes;
  core::NodeSet up;

  Keyspace& data(core::Node node) { return nodes[node].data(node_time()); }

  /// Runs the batch, and posts its notices to their clients.
  core::BatchReply execute(core::Node node, const core::Batch& batch, const core::Config& config = {});

  // The following functions take that lock themselves.

  void add(const std::shared_ptr<detail::Runtime>& runtime);
  std::vector<std::shared_ptr<detail::Runtime>> runtimes();

  /// Returns once all that is due has happened, callbacks and what they cause included.
  void settle();

  void advance(core::Millis span);

  /// Advances to the next deadline, or to `limit` if that is sooner. Returns false if both are `never`.
  bool advance_once(core::Instant limit);

  /// Lets time pass for as long as a blocking call needs it to.
  void run_until(const std::function<bool(core::Duration)>& ends_within);

 private:
  std::vector<std::shared_ptr<detail::TaskQueue>> queues();
  bool on_thread_of_a_client();

  /// Moves the clock to `limit`, or to the next deadline if that is sooner, so that no renewal is skipped. Returns
  /// false if both are `never`.
  bool step_towards(core::Instant limit);

  std::vector<std::weak_ptr<detail::Runtime>> runtimes_;
  /// These outlive their runtimes, so that `settle` also waits for a callback that has destroyed its client.
  std::vector<std::shared_ptr<detail::TaskQueue>> queues_;
  const std::thread::id test_thread_ = std::this_thread::get_id();
  std::atomic<bool> has_other_threads_ = false;
};

}  // namespace redlock::testing
