#pragma once

#include <array>
#include <cstddef>

#include "protocol/quorum.hpp"

namespace redlock::core {

/// What a node says to a command about a lock, if it could run it.
enum class Verdict {
  yes,        ///< The keys were taken, extended or deleted.
  restored,   ///< A renewal or a swap found a key vacant, and set it.
  no,         ///< The key is someone else's. For a release it may also be vacant.
  queued,     ///< An older ticket is ahead in the queue.
  low_fence,  ///< The proposed fence is not above the node's floor, and nothing else is in the way.
  recorded,   ///< The key is vacant, but another lease's record is there.
  foreign,    ///< A plain SET has met a key that has no record, so it may be another library's lock, or data.
  open,       ///< Nothing is in the way of a poll, so a claim could be granted.
  data,       ///< The key never expires, so it is probably no lock.
};

/// The tally of one round. Every vote is counted here, and every machine decides by the four questions at the end.
///
/// Only *voters* count: the nodes that were trusted when the round began. None is added later, since a node that leaves
/// the restart guard during the round may have run the command while it was still guarded.
class Votes {
 public:
  Votes() = default;
  Votes(Quorum quorum, NodeSet voters) : quorum_(quorum), voters_(voters) {}

  void add(Node node, Verdict verdict) {
    mark_answered(node);
    by_verdict_[static_cast<std::size_t>(verdict)].add(node);
  }

  /// The node gave an error, or its connection ended. It has not voted, and is no longer waited for.
  void add_failure(Node node) {
    mark_answered(node);
    failed_.add(node);
  }

  /// The node may have lost its data before it answered, so nothing that it says in this round counts.
  void disqualify(Node node) { voters_.remove(node); }

  /// Counts a yes for each node that is in `nodes`, now or later. So one write can give a node's yes to all the rounds
  /// of a batch. The set must outlive this object.
  void count_yes_from(const NodeSet& nodes) { shared_yes_ = &nodes; }

  Quorum quorum() const { return quorum_; }

  /// The nodes that have said yes, even if they have no vote.
  NodeSet all_in_favour() const { return by_verdict_[static_cast<std::size_t>(Verdict::yes)] | *shared_yes_; }

  // These are all subsets of the voters.
  NodeSet voters() const { return voters_; }
  NodeSet said(Verdict verdict) const {
    return (by_verdict_[static_cast<std::size_t>(verdict)] | (verdict == Verdict::yes ? *shared_yes_ : none)) & voters_;
  }
  NodeSet voted() const { return (answered() - failed_) & voters_; }
  NodeSet holding() const { return said(Verdict::yes) | said(Verdict::restored); }
  NodeSet refused() const { return voted() - holding() - said(Verdict::open); }
  NodeSet failed() const { return failed_ & voters_; }
  NodeSet pending() const { return voters_ - answered(); }

  /// Has a quorum voted, either way? That tells `busy` from `unavailable`.
  Outcome heard() const { return outcome_for(voted()); }

  /// Has a quorum said yes? That grants an acquire.
  Outcome granted() const { return outcome_for(said(Verdict::yes)); }

  /// Did a quorum lack the token before the command ran? That proves that a lease is lost. Fewer prove nothing, since a
  /// lease that was won on a bare quorum never had the other nodes.
  Outcome token_was_missing() const { return outcome_for(voted() - said(Verdict::yes)); }

  /// Does a quorum hold the token now, with no quorum that lacked it before? That extends a lease or swaps its token.
  /// So a lease survives the restart of a node, but one that has expired is not taken again unnoticed.
  Outcome token_is_kept() const { return token_was_missing() == Outcome::won ? Outcome::lost : outcome_for(holding()); }

  /// Whether the pending voters could still change one of the last two answers.
  bool token_is_in_doubt() const {
    return token_was_missing() == Outcome::pending || token_is_kept() == Outcome::pending;
  }

 private:
  static constexpr NodeSet none{};

  NodeSet answered() const { return answered_ | *shared_yes_; }
  Outcome outcome_for(NodeSet in_favour) const { return quorum_.outcome(in_favour, pending()); }

  void mark_answered(Node node) {
    REDLOCK_ASSERT(!answered().has(node));
    answered_.add(node);
  }

  Quorum quorum_{1};
  NodeSet voters_;
  NodeSet answered_;
  NodeSet failed_;
  std::array<NodeSet, static_cast<std::size_t>(Verdict::data) + 1> by_verdict_;
  const NodeSet* shared_yes_ = &none;
};

}  // namespace redlock::core
