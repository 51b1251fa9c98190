#pragma once

#include <array>
#include <utility>
#include <vector>

#include "protocol/messages.hpp"

namespace redlock::protocol {

class Machine;

/// One command sent to several nodes at once, and their answers so far.
class Round {
 public:
  Round(Command what, NodeSet to, NodeSet counted, Instant now)
      : command(std::move(what)), sent(to), voters(counted), start(now) {}

  const Command command;
  const NodeSet sent;
  const NodeSet voters;  ///< Fixed now: a node that leaves the guard later may have run the command inside it.
  const Instant start;

  Machine* owner = nullptr;  ///< Who wants the answers. A round stays in the backlogs after its owner has left.
  NodeSet resent;

  void record(Node node, Reply reply) {
    answered_.add(node);
    by_verdict_[static_cast<std::size_t>(reply.verdict)].add(node);
    if (reply.number >= 0 || !reply.text.empty()) {
      details_.emplace_back(node, std::move(reply));
    }
  }

  /// The voters that gave this verdict.
  NodeSet said(Verdict verdict) const { return by_verdict_[static_cast<std::size_t>(verdict)] & voters; }
  NodeSet refused() const { return said(Verdict::no) | said(Verdict::queued) | said(Verdict::low_fence); }
  NodeSet voted() const { return said(Verdict::yes) | said(Verdict::restored) | refused(); }
  NodeSet pending() const { return voters - answered_; }
  bool is_unanimous() const { return (said(Verdict::yes) | pending()) == voters; }

  /// The replies that carry more than a verdict, from voters and others.
  const std::vector<std::pair<Node, Reply>>& details() const { return details_; }

 private:
  NodeSet answered_;
  std::array<NodeSet, static_cast<std::size_t>(Verdict::failed) + 1> by_verdict_;
  std::vector<std::pair<Node, Reply>> details_;
};

}  // namespace redlock::protocol
