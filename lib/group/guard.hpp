#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/commands.hpp"

namespace redlock::core {

class Context;

/// The restart guard. A node votes only once its stamp has been watched for longer than any lease that the node could
/// have lost before it got that stamp. Only clients' monotonic clocks count for this, and their counts add up on the
/// node.
class Guard {
 public:
  Guard(Context& context, std::size_t nodes) : context_(context), members_(nodes) {}

  /// `asked` is when the check was sent.
  void on_health(Node node, const Health& health, Instant asked);

  /// Guards the node if this is not the memory that it had. Returns whether it did.
  bool on_vote(Node node, const Memory& memory);

  /// Whether a command that was sent at `sent`, and that came back with this stamp, ran on the memory that was vetted.
  bool is_vetted(Node node, Instant sent, std::uint64_t stamp) const;

  /// Works out when each guard ends. One that has ended stays so, until the stamp changes.
  void review();

  /// When `review` may next find something changed.
  Instant next_review() const { return next_review_; }

  Instant end(Node node) const { return members_[node].end; }

  /// When a quorum of these nodes will be out of the guard. It is `never` if they are too few.
  Instant end_for_quorum(NodeSet nodes) const;

  bool has_seen_quorum_vote() const { return has_seen_quorum_vote_; }

  /// Why the node is guarded.
  std::string reason(Node node) const;

  const RiskyCalls& risky_calls(Node node) const { return members_[node].risky_calls; }

  /// Whether the node needs a new stamp, or must be told that its guard is over.
  bool has_news(Node node) const { return members_[node].has_news; }

  /// Whether a new process would find the node guarded, by what this client last read there.
  bool is_guarded_for_others(Node node) const;

  /// Adds what this client knows of the node's stamp to a health check.
  void tell(Node node, Check& check);

 private:
  /// One stamp's guard.
  struct Watching {
    Stamp stamp{};  ///< Its id is 0 while the node has no valid one.
    CheckCount checks{};
    Instant since = never;    ///< The stamp is known to be at least this old.
    bool is_weighed = false;  ///< Its guard has been set with the `max_ttl`s that a quorum knows of.
    bool has_ended = false;
  };

  struct Member {
    Watching watching{};
    Instant end = Instant::min();
    bool has_news = false;

    // From the latest health check.
    std::string run_id{};
    std::string history{};
    RiskyCalls risky_calls{};
    std::string problem{};                      ///< Why the stamp could not be read or made.
    std::optional<std::uint64_t> void_stamp{};  ///< What the next check must replace, with 0 for no stamp at all.

    Instant last_seen = never;            ///< When the check left that last read the stamp of this run of the server.
    Instant lost_at = Instant::min();     ///< When this client last saw the node lose its memory.
    std::uint64_t rolled_back_stamp = 0;  ///< One that came back with a snapshot.
  };

  void lose_stamp(Member& member) const;
  void void_rolled_back(Member& member, std::uint64_t stamp) const;
  bool has_gone_back(const Member& member, const Health& health) const;
  void watch_stamp(Member& member, const Health& health) const;

  Context& context_;
  std::vector<Member> members_;
  Millis period_{};  ///< The length of a guard, by the largest `max_ttl` that is known.
  Instant next_review_ = never;
  bool has_seen_quorum_vote_ = false;
};

}  // namespace redlock::core
