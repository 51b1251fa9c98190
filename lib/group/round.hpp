#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "base/assert.hpp"
#include "protocol/commands.hpp"

namespace redlock::core {

class Sender;

/// The nodes that have said a plain yes to every command of one batch. Nearly all answers are of that kind, so they are
/// counted here once, and not in each round.
struct Agreement {
  NodeSet nodes;
  std::size_t rounds = 0;  ///< Those that their owners have not left.
};

/// One command sent to several nodes at once, and their answers so far.
class Round {
 public:
  Command command;
  NodeSet sent;
  /// None is added after the start, since a node that leaves the guard later may have run the command inside it.
  NodeSet voters;
  NodeSet resent;
  Instant start;
  Instant quorum_voted_at = never;

  /// Who wants the answers, if anyone. A round stays in the nodes' backlogs after its owner has left it.
  Sender* owner = nullptr;

  /// That of the batch in which the command first left.
  std::shared_ptr<Agreement> agreement;

  /// The replies that carry more than a verdict, from voters and others.
  std::vector<std::pair<Node, Reply>> details;

  void record(Node node, Reply&& reply) {
    REDLOCK_ASSERT(sent.has(node) && !answered().has(node));
    answered_.add(node);
    by_verdict_[static_cast<std::size_t>(reply.verdict)].add(node);
    if (reply.has_details()) {
      details.emplace_back(node, std::move(reply));
    }
  }

  /// The voters that gave this verdict.
  NodeSet said(Verdict verdict) const {
    return (by_verdict_[static_cast<std::size_t>(verdict)] | (verdict == Verdict::yes ? agreed() : NodeSet{})) & voters;
  }
  NodeSet refused() const {
    return said(Verdict::no) | said(Verdict::queued) | said(Verdict::low_fence) | said(Verdict::recorded) |
           said(Verdict::foreign) | said(Verdict::data);
  }
  NodeSet voted() const { return said(Verdict::yes) | said(Verdict::restored) | refused(); }
  NodeSet pending() const { return voters - answered(); }

  void clear() {
    REDLOCK_ASSERT(owner == nullptr);
    command.bid.reset();
    agreement.reset();
    details.clear();
    resent = answered_ = {};
    by_verdict_ = {};
    quorum_voted_at = never;
  }

 private:
  NodeSet agreed() const { return agreement ? agreement->nodes : NodeSet{}; }
  NodeSet answered() const { return answered_ | agreed(); }

  NodeSet answered_;
  std::array<NodeSet, static_cast<std::size_t>(Verdict::failed) + 1> by_verdict_;
};

}  // namespace redlock::core
