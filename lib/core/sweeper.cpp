#include "core/sweeper.hpp"

#include <algorithm>
#include <utility>

#include "core/context.hpp"

namespace redlock::core {

// An operator's client takes no lock, and so its clock has no say in when a lease is over.
void Sweeper::sweep(NodeSet nodes) {
  const Config& config = context_.config;
  const NodeSet to = (nodes & context_.able_to_lock()) - asked_;
  if (context_.takes_locks && config.expiry != Expiry::classic && context_.watch.is_half_empty() && !to.empty()) {
    asked_ = asked_ | to;
    context_.send({.op = Op::sweep, .ttl = std::chrono::ceil<Millis>(config.guard_period())}, to);
  }
}

void Sweeper::on_reply(Node node, const Reply& reply) {
  asked_.remove(node);
  for (const Record& record : reply.records()) {
    context_.watch.add(node, record, context_.now);
  }
  if (reply.verdict == Verdict::yes && reply.number == 1) {
    unfinished_.add(node);
    next_due_ = std::min(next_due_, context_.now + pause);
  }
}

void Sweeper::act() {
  if (context_.now >= next_due_) {
    next_due_ = never;
    sweep(std::exchange(unfinished_, {}));
  }
}

}  // namespace redlock::core
