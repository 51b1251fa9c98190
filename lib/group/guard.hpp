#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/entropy.hpp"
#include "group/roster.hpp"
#include "protocol/commands.hpp"

namespace redlock::core {

/// The restart guard. A node votes only once its `Stamp` has been watched for longer than any lease that the node could
/// have lost before it got that stamp. Only clients' monotonic clocks count for this, and their times add up on the
/// node.
class Guard {
 public:
  Guard(const Config& config, const Clock& clock, Entropy& entropy, const Roster& roster)
      : config_(config), clock_(clock), entropy_(entropy), roster_(roster), members_(config.nodes.size()) {}

  /// Adds what this client knows of the node's stamp to a health check.
  void tell(Node node, command::CheckHealth& check);

  /// `asked` is when the check was sent.
  void on_health(Node node, const Health& health, Instant asked);

  /// Guards the node if the memory that it shows after a vote is not what it had. Returns whether it did.
  bool on_vote(Node node, const Memory& memory);

  /// Whether a vote may count that was asked for at `sent`, and that came back with this stamp.
  bool is_vetted(Node node, Instant sent, std::uint64_t stamp) const;

  /// The same for a vote that came in a notice. That can overtake a reply, or be overtaken, so a count of checks that
  /// is too low proves no rollback, and a high one must not be remembered. The vote only does not count.
  bool is_vetted_notice(Node node, Instant sent, const Memory& memory) const;

  /// Works out when each guard ends. One that has ended stays so, until the stamp changes. `others_max_ttl` is the
  /// largest `max_ttl` that other clients are known to have.
  void review(Millis others_max_ttl);

  /// When `review` may next find something changed.
  Instant next_review() const { return next_review_; }

  /// The fit nodes that may not vote yet.
  NodeSet guarded() const {
    return roster_.fit().where([this](Node node) { return clock_.now() < end(node); });
  }

  Instant end(Node node) const { return members_[node].end; }

  /// When a quorum of these nodes will be out of the guard. It is `never` if they are too few.
  Instant end_for_quorum(NodeSet nodes) const;

  /// Whether a quorum has been out of the guard at any time in this client's life.
  bool has_seen_quorum_vote() const { return has_seen_quorum_vote_; }

  /// Whether a new process would find the node guarded, by what this client last read there.
  bool is_guarded_for_others(Node node) const;

  /// Whether the node needs a health check at once: to get a new stamp, or to be told that its guard is over.
  bool has_news(Node node) const { return members_[node].has_news; }

  /// Why the node is guarded.
  std::string reason(Node node) const;

  const RiskyCalls& risky_calls(Node node) const { return members_[node].risky_calls; }

 private:
  /// What is known of the node's present stamp. It starts afresh whenever the node loses its data.
  struct KnownStamp {
    /// The phases follow each other in this order.
    enum class Phase {
      /// The node has no valid stamp yet, or too few nodes have told this client of other clients' `max_ttl`.
      provisional,
      counting,
      ended,  ///< The guard is over, and a larger `max_ttl` that turns up later does not start it again.
    };

    Phase phase = Phase::provisional;
    Stamp stamp{};  ///< Its id is 0 while the node has no valid one.
    CheckCount checks{};
    Instant since = never;  ///< The stamp has existed at least since then.
  };

  struct Member {
    KnownStamp known{};
    Instant end = Instant::min();
    bool has_news = false;

    // From the latest health check.
    std::string run_id{};
    std::string history{};
    RiskyCalls risky_calls{};
    std::string problem{};  ///< Why the stamp could not be read or made.

    std::optional<std::uint64_t> void_stamp{};  ///< What the next check must replace, with 0 for no stamp at all.
    Instant last_seen = never;            ///< When the last check was sent that read a stamp in this run of the server.
    Instant lost_at = Instant::min();     ///< When this client last saw the node lose its data.
    std::uint64_t rolled_back_stamp = 0;  ///< One that came back with a snapshot.
  };

  void lose_stamp(Member& member) const;
  void void_rolled_back(Member& member, std::uint64_t stamp) const;
  bool has_gone_back(const Member& member, const GuardReading& reading) const;
  void watch_stamp(Member& member, const GuardReading& reading) const;

  const Config& config_;
  const Clock& clock_;
  Entropy& entropy_;
  const Roster& roster_;
  std::vector<Member> members_;
  Millis period_{};  ///< The length of a guard, by the largest `max_ttl` that is known.
  Instant next_review_ = never;
  bool has_seen_quorum_vote_ = false;
};

}  // namespace redlock::core
