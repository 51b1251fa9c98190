#pragma once

#include <array>
#include <utility>
#include <vector>

#include "core/assert.hpp"
#include "core/messages.hpp"

namespace redlock::core {

class Machine;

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
  Machine* owner = nullptr;

  /// The replies that carry more than a verdict, from voters and others.
  std::vector<std::pair<Node, Reply>> details;

  void record(Node node, Reply&& reply) {
    REDLOCK_ASSERT(sent.has(node) && !answered_.has(node));
    answered_.add(node);
    by_verdict_[static_cast<std::size_t>(reply.verdict)].add(node);
    if (reply.number >= 0 || !reply.text.empty() || reply.report) {
      details.emplace_back(node, std::move(reply));
    }
  }

  /// The voters that gave this verdict.
  NodeSet said(Verdict verdict) const { return by_verdict_[static_cast<std::size_t>(verdict)] & voters; }
  NodeSet refused() const {
    return said(Verdict::no) | said(Verdict::queued) | said(Verdict::low_fence) | said(Verdict::recorded) |
           said(Verdict::foreign) | said(Verdict::data);
  }
  NodeSet voted() const { return said(Verdict::yes) | said(Verdict::restored) | refused(); }
  NodeSet pending() const { return voters - answered_; }

  void clear() {
    REDLOCK_ASSERT(owner == nullptr);
    command.bid.reset();
    details.clear();
    resent = answered_ = {};
    by_verdict_ = {};
    quorum_voted_at = never;
  }

 private:
  NodeSet answered_;
  std::array<NodeSet, static_cast<std::size_t>(Verdict::failed) + 1> by_verdict_;
};

}  // namespace redlock::core
