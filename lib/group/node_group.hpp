#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "group/drop_detector.hpp"
#include "group/health_checker.hpp"
#include "group/link.hpp"
#include "group/subscription.hpp"
#include "group/throttle.hpp"

namespace redlock::core {

/// What a `NodeGroup` tells the layers above it.
class GroupListener {
 public:
  /// A node may have come or gone, or have begun or ceased to vote.
  virtual void on_nodes_changed() = 0;

  /// The node has just been sent its regular health check.
  virtual void on_health_check(Node node) = 0;

  // These two come even if the round has no owner, since every record that a node reports is worth watching.
  virtual void on_swept(Node node, const Swept& swept) = 0;
  virtual void on_records_met(Node node, const Bid& bid, ClaimVote& vote) = 0;

 protected:
  ~GroupListener() = default;
};

/// The nodes, as the rest of the core sees them. It answers "who may vote?" and "send this", and keeps the connections
/// alive. upkeep.cpp has what happens to connections, reconnects.cpp what happens to calls meanwhile, and replies.cpp
/// what happens to replies.
class NodeGroup {
 public:
  /// `client` is this client's random id.
  NodeGroup(const Config& config, const Clock& clock, Entropy& entropy, Journal& journal, GroupListener& listener,
            std::uint64_t client);
  NodeGroup(const NodeGroup&) = delete;
  NodeGroup& operator=(const NodeGroup&) = delete;
  ~NodeGroup() = default;

  // Who may vote?

  Quorum quorum() const { return config_.quorum(); }
  NodeSet all() const { return quorum().all_nodes(); }

  /// The nodes whose answers count: they are fit, and out of the restart guard.
  NodeSet trusted() const { return vetting_.trusted(); }

  /// The nodes that have left a command unanswered for `node_timeout`. They get no new ones, which bounds a backlog.
  /// Nor do those whose connection has been dropped.
  NodeSet behind() const {
    return outbox_.silent_since(now() - config_.node_timeout) | outbox_.overflowing() | dropped_;
  }

  /// The nodes that get renewals. Guarded ones do, so that they have every lease by the time that they vote.
  NodeSet reachable() const { return roster().fit() - behind(); }

  /// The nodes that would vote on a command that is sent now.
  NodeSet voters() const { return reachable() & trusted(); }
  bool can_vote() const { return quorum().is_met_by(voters()); }

  /// The nodes that get new locks. Nobody waits for a slow minority, so its backlog would grow without bound, and delay
  /// the renewals that need it if a faster node fails. It is therefore left out once it has four windows of work.
  NodeSet able_to_lock() const { return reachable() - outbox_.with_work_of(4 * config_.window); }

  /// The nodes that a release can be sent to. One that is only expected gets it as soon as it has connected.
  NodeSet taking_releases() const { return roster().connected() | expected(); }

  /// The nodes that get the release of a token that was sent to `sent`. That includes those of them that are behind.
  NodeSet to_release(NodeSet sent) const { return able_to_lock() | (sent & taking_releases()); }

  /// The nodes that have yet to get or to answer a release. A closing client waits for those.
  NodeSet owed_releases() const;

  /// The nodes whose unanswered work fills their window.
  NodeSet full() const {
    return all().where([this](Node node) {
      const std::size_t work = outbox_.work(node);
      return work > 0 && work >= members_[node].throttle.window(now());
    });
  }

  /// The nodes that are at work on this client's calls, but answer late.
  NodeSet overloaded() const {
    return trusted().where([this](Node node) { return members_[node].throttle.is_overloaded(now()); });
  }

  /// The nodes on which this client is subscribed to its notices.
  NodeSet listening() const { return listening_; }

  /// Whether a notice that shows this memory may count as a vote on a claim that was sent at `sent`.
  bool believes_notice(Node node, Instant sent, const Memory& memory) const;

  NodeStatus status(Node node) const;

  /// A quorum must be fit. See `ClusterClock` for the difference between the two.
  NodeTime rough_time(Instant at) const { return vetting_.cluster_clock.roughly(roster().fit(), at); }
  std::optional<NodeTime> sure_time() const { return vetting_.cluster_clock.surely(roster().fit(), now()); }

  const Config& config() const { return config_; }
  Instant now() const { return clock_.now(); }
  const Roster& roster() const { return vetting_.roster; }
  const Guard& guard() const { return vetting_.guard; }
  const SettingsNotes& notes() const { return vetting_.notes; }
  const Outbox& outbox() const { return outbox_; }

  // Who is about to?

  /// The nodes that are likely to have a new connection in a moment.
  NodeSet expected() const { return roster().expected() | dropped_; }

  /// Whether no quorum can vote, but one may once those have connected.
  bool is_quorum_connecting() const;

  /// The earliest time at which silence could put a reachable node behind.
  Instant next_may_fall_behind() const;

  /// When a node last connected while `is_quorum_connecting` was true.
  Instant connected_at() const { return connected_at_; }

  /// Puts a call's deadline off while a quorum is connecting, and until `node_timeout` after that, but by no more than
  /// `Config::connect_limit`. That includes `allow_for_tests`. The result changes with the nodes, so ask each time.
  Instant allow_for_connecting(Instant deadline) const;

  /// Puts a deadline off until the tests that are under way could have shown that the connections were dropped.
  Instant allow_for_tests(Instant deadline) const { return std::max(deadline, detector_.result_by()); }

  // Send this.

  /// Starts a round. Its voters are those of `to` that are trusted now.
  std::shared_ptr<Round> send(Command command, NodeSet to, RoundOwner* owner = nullptr);

  /// The round's owner wants no more answers.
  void leave(std::shared_ptr<Round> round) { outbox_.leave(std::move(round)); }

  /// How many releases have had to be sent again, because a node had lost its scripts.
  std::uint64_t resent_releases() const { return resent_releases_; }

  /// Called before each attempt. Returns whether it is the client's first, which makes it leave its note.
  bool on_attempt();
  void on_granted() { vetting_.notes.on_granted(); }

  /// Appends all that has been ordered or sent since the last call.
  void take(std::vector<Order>& orders, std::vector<std::shared_ptr<const Batch>>& batches);

  // The connections. `Engine` describes the inputs.

  Instant next_upkeep() const;

  /// Opens, checks or gives up each connection whose time has come.
  void keep_up();

  /// Works out which guards have ended, and announces each node whose state has changed.
  void review();

  /// Ends the back-off of those of the nodes that have no connection.
  void reconnect(NodeSet nodes);

  /// For a client that closes: stores for how long it has watched each guarded node, for the next client to go on from.
  void store_watched_time();

  void on_opened(Node node, Purpose purpose);
  void on_closed(Node node, Purpose purpose, const Fault& fault);
  void on_subscribed(Node node) { members_[node].subscription.on_subscribed(); }
  void on_notice(Node node) { members_[node].subscription.on_heard(); }
  void on_test_answered(Node node) { detector_.on_test_answered(node); }
  void on_bytes(Node node) { detector_.on_heard(node); }
  void on_replies(Node node, BatchReply& answer);

 private:
  struct Member {
    Link link;
    HealthChecker checker;
    Subscription subscription;
    Throttle throttle;
    NodeStatus announced;
    std::vector<std::shared_ptr<Round>> kept_releases{};  ///< For the connection that is expected.
  };

  void keep_up(Node node);
  std::optional<Fault> doubt_to_act_on(Node node);
  void close(Node node, const Fault& fault, bool was_reset = false);
  void on_scripts_loaded(Node node, const Reply& reply);
  void on_health(Node node, const Reply& reply, Instant asked);

  DropDetector::View view_for_detector() const;
  void replace_dropped_connections();
  void interrupt_rounds(Node node);
  void keep_if_release(Node node, const std::shared_ptr<Round>& round);
  void send_kept_releases(Node node);

  Millis answer_time() const;
  void on_round_replies(Node node, const Batch& batch, BatchReply& answer);
  void pass_on(Node node, const std::shared_ptr<Round>& round, Reply&& reply);

  const Config& config_;
  const Clock& clock_;
  Entropy& entropy_;
  Journal& journal_;
  GroupListener& listener_;
  std::uint64_t client_;
  Vetting vetting_;
  Outbox outbox_;
  std::vector<Order> orders_;
  NodeSet listening_;
  std::vector<Member> members_;
  DropDetector detector_{config_, clock_, outbox_, orders_};
  NodeSet dropped_;  ///< Their connections have been found dropped, and are about to be closed.
  Instant close_dropped_at_ = never;
  Instant connected_at_ = Instant::min();
  std::uint64_t resent_releases_ = 0;
  Millis answer_time_ = Rules{}.answer_time;
};

}  // namespace redlock::core
