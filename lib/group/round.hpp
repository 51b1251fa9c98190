#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "protocol/commands.hpp"

namespace redlock::core {

class Round;

/// Whoever wants the replies to a round.
class RoundOwner {
 public:
  virtual void on_reply(Round& round, Node node, Reply&& reply) = 0;

  /// A node has said yes to the whole batch. The round's votes show that already, so `on_reply` is not called.
  virtual void on_agreement() = 0;

  /// A node has been added to `Round::interrupted`.
  virtual void on_interrupted() {}

  /// Whether the command may still be sent again to a node that had lost its scripts, and so did not run it.
  virtual bool may_resend() { return true; }

 protected:
  ~RoundOwner() = default;
};

/// The nodes that have said a plain yes to every command of one batch. Nearly all answers are of that kind, so they are
/// counted here once, and not in each round.
struct Agreement {
  NodeSet nodes;
  std::size_t rounds = 0;  ///< How many rounds of the batch have not been left by their owners.
};

/// One command sent to several nodes at once, and their answers so far.
class Round {
 public:
  Command command;
  NodeSet sent;
  NodeSet resent;
  NodeSet interrupted;        ///< Their connections have ended under it, and new ones are expected in a moment.
  bool is_withdrawn = false;  ///< A release that its owner sends again itself, so `send_kept_releases` skips it.
  Instant start;
  Instant quorum_voted_at = never;
  Votes votes;

  /// Null if nobody wants the answers. A round stays in the nodes' backlogs after its owner has left it.
  RoundOwner* owner = nullptr;

  /// That of the batch in which the command first left. `votes` reads it.
  std::shared_ptr<Agreement> agreement;

  // The replies that say more than a verdict. These come from all nodes, so check `votes` for who counts.
  std::vector<std::pair<Node, ClaimVote>> claim_votes;
  std::vector<std::pair<Node, Failure>> failures;

  /// Only for the commands of locks.
  const Bid& bid() const { return *bid_of(command); }

  /// Whether it lacks a quorum only for the nodes that were interrupted, so that it is worth repeating.
  bool is_interrupted() const {
    const NodeSet undisturbed = votes.voted() | (votes.pending() - interrupted);
    return !interrupted.empty() &&
           votes.quorum().outcome(undisturbed, interrupted & votes.voters()) == Outcome::pending;
  }

  /// Counts a vote or a failure.
  void record(Node node, Reply&& reply) {
    REDLOCK_ASSERT(sent.has(node));
    if (const std::optional<Verdict> verdict = verdict_of(reply)) {
      votes.add(node, *verdict);
    } else {
      votes.add_failure(node);
    }
    if (auto* const failure = std::get_if<Failure>(&reply)) {
      failures.emplace_back(node, std::move(*failure));
    } else if (auto* const vote = std::get_if<ClaimVote>(&reply); vote != nullptr && !is_plain_yes(reply)) {
      claim_votes.emplace_back(node, std::move(*vote));
    }
  }

  /// Makes it ready for the pool.
  void clear() {
    REDLOCK_ASSERT(owner == nullptr);
    command = {};
    agreement.reset();
    claim_votes.clear();
    failures.clear();
    resent = interrupted = {};
    is_withdrawn = false;
    quorum_voted_at = never;
  }
};

}  // namespace redlock::core
