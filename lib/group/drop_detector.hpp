#pragma once

#include <vector>

#include "base/clock.hpp"
#include "group/outbox.hpp"

namespace redlock::core {

/// Finds out that connections have been dropped in silence, as a NAT drops those of a process that was frozen.
///
/// No clock shows that, since a paused machine's may have stood still. Nor does silence alone, since frozen nodes are
/// silent too, and their connections must be kept. So when silence leaves no quorum, each silent node gets a *test
/// connection*, which asks one small question. If those are answered and the old ones are not, the old ones are dead.
class DropDetector {
 public:
  /// What it needs to know of the nodes.
  struct View {
    NodeSet trusted;
    NodeSet shaking_hands;  ///< Only those that calls wait for.
  };

  /// It appends what it wants done to `orders`.
  DropDetector(const Config& config, const Clock& clock, const Outbox& outbox, std::vector<Order>& orders);

  // The connection for commands.

  /// `round_trip` is the usual one, or zero if that is not known.
  void on_answer(Node node, Duration round_trip);
  void on_heard(Node node);
  void on_closed(Node node) { suspects_.remove(node); }

  // The test connection.

  void on_test_opened(Node node) { members_[node].test_opened_at = clock_.now(); }
  void on_test_answered(Node node);
  void end_test(Node node);

  Instant next_due(const View& view) const;

  /// Returns the nodes whose connections it has just found to be dropped. Call it in every turn.
  NodeSet act(const View& view);

  /// If connections are suspected: by when their tests will have found a drop, if the nodes are running.
  Instant result_by() const { return result_by_; }

 private:
  /// The phases follow each other in this order. Each leads back to `idle` once a quorum has been heard.
  enum class Phase {
    idle,
    suspecting,  ///< It waits one more round trip, since this process may have stalled before it had sent.
    testing,
    confirming,  ///< Enough tests have been answered. A node that is only busy gets a last moment.
  };

  struct Member {
    Instant heard_at = Instant::min();
    Duration round_trip{};
    Instant test_opened_at;
  };

  Instant overdue_at(Node node, const View& view) const;
  Duration round_trip() const;
  Duration margin() const;

  void suspect(const View& view);
  void start_tests();
  NodeSet conclude(const View& view);
  Duration time_for_tests() const;
  void reset();

  const Config& config_;
  const Clock& clock_;
  const Outbox& outbox_;
  std::vector<Order>& orders_;
  std::vector<Member> members_;
  Phase phase_ = Phase::idle;
  Instant phase_ends_ = never;
  Instant rest_until_ = Instant::min();
  Instant suspected_at_;
  Instant tested_at_;
  Instant result_by_ = Instant::min();
  Duration slowest_test_{};
  NodeSet suspects_;  ///< Those that were overdue, and have not been heard since.
  NodeSet in_test_;
  NodeSet running_;  ///< Those that have answered their test.
};

}  // namespace redlock::core
