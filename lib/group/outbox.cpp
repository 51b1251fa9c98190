#include "group/outbox.hpp"

#include <algorithm>
#include <string>

namespace redlock::core {
namespace {

constexpr std::size_t hash_slots = 8192;

// A lock's record costs the node about as much again as its key.
std::size_t with_records(const Bid& bid, std::size_t work) { return bid.may_have_records ? 2 * work : work; }

// The node's time for a command, as a multiple of that for a SET.
std::size_t work_of(const Command& command) {
  const Bid* bid = command.bid.get();
  switch (command.op) {
    case Op::set:
      return with_records(*bid, 1);
    case Op::claim:
      return with_records(*bid, (4 * bid->key_count()) + static_cast<std::size_t>(bid->permits));
    case Op::renew:
    case Op::release:
      return with_records(*bid, (bid->kind == Kind::shared ? 4 : 2) * bid->key_count());
    case Op::swap:
      return with_records(*bid, 6 * bid->key_count());
    case Op::watch:
      return 8 + static_cast<std::size_t>(bid->permits);
    case Op::revise:
      return 3 * std::get<std::vector<Revision>>(*command.arguments).size();
    case Op::sweep:
      return 1 + (3 * std::get<Sweep>(*command.arguments).names.size());
    case Op::inspect:
    case Op::scan:
      return 1000;
    case Op::probe:
      return 100;
    default:
      return 1;
  }
}

}  // namespace

Outbox::Load Outbox::Load::of(const Command& command) {
  // A command keeps its round and its lease in memory until it is answered.
  Load load{.bytes = 1024, .releases = command.op == Op::release || command.op == Op::revise ? 1U : 0U};
  (command.origin == Origin::watchdog ? load.renewals : load.work) = work_of(command);
  if (command.bid) {
    load.bytes += command.bid->payload->size();
    for (const std::string& name : command.bid->names) {
      load.bytes += name.size();
    }
  }
  return load;
}

void Outbox::Load::add(const Load& other) {
  work += other.work;
  renewals += other.renewals;
  bytes += other.bytes;
  releases += other.releases;
}

void Outbox::Load::subtract(const Load& other) {
  REDLOCK_ASSERT(work >= other.work && renewals >= other.renewals && bytes >= other.bytes &&
                 releases >= other.releases);
  work -= other.work;
  renewals -= other.renewals;
  bytes -= other.bytes;
  releases -= other.releases;
}

void Outbox::SentBatch::clear() {
  batch.commands.clear();
  rounds.clear();
  agreement.reset();
  has_single_answers = false;
  keys = 0;
  load = {};
}

Outbox::Outbox(std::size_t nodes, std::pmr::memory_resource& memory) : last_use_(hash_slots) {
  backlogs_.reserve(nodes);
  for (Node node = 0; node < nodes; ++node) {
    backlogs_.push_back({.batches = std::pmr::deque<std::shared_ptr<SentBatch>>(&memory)});
  }
}

void Outbox::leave(std::shared_ptr<Round> round) {
  round->owner = nullptr;
  if (round->agreement) {
    --round->agreement->rounds;
  }
  rounds_.give_back(std::move(round));
}

void Outbox::send(std::shared_ptr<Round> round, NodeSet to, bool listening, Instant now) {
  if (to.empty()) {
    return;
  }
  const Command& command = round->command;
  slots_.clear();
  if (is_lock_op(command.op)) {
    for (const std::string& name : command.bid->names) {
      slots_.push_back(std::hash<std::string>{}(name) % hash_slots);
    }
  }
  SentBatch& sent = batch_for(command, to, listening, now);
  for (const std::size_t slot : slots_) {
    last_use_[slot] = sent.serial;
  }
  const Load load = Load::of(command);
  for (const Node node : to) {
    backlogs_[node].load.add(load);
  }
  sent.load.add(load);
  sent.keys += slots_.empty() ? 0 : command.bid->key_count();
  if (sent.agreement) {
    REDLOCK_ASSERT(!round->agreement);
    round->agreement = sent.agreement;
    ++sent.agreement->rounds;
  }
  sent.batch.commands.push_back(command);
  sent.rounds.push_back(std::move(round));
}

Outbox::SentBatch& Outbox::batch_for(const Command& command, NodeSet to, bool listening, Instant now) {
  const auto kind = static_cast<std::size_t>(command.op);
  if (SentBatch* const open = is_lock_op(command.op) ? open_[kind] : nullptr;
      open && open->batch.to == to && open->batch.listening == listening && open->keys < max_batch_keys &&
      std::ranges::all_of(slots_, [&](std::size_t slot) { return last_use_[slot] <= open->serial; })) {
    return *open;
  }
  const std::shared_ptr<SentBatch>& sent = untaken_.emplace_back(batches_.take());
  sent->batch.op = command.op;
  sent->batch.to = to;
  sent->batch.listening = listening;
  sent->sent = now;
  sent->serial = ++last_serial_;
  // What goes to one node is a command that is sent again, or an operator's, whose owner must see each reply.
  if (is_lock_op(command.op) && to.size() > 1) {
    sent->agreement = std::make_shared<Agreement>();
  }
  for (const Node node : to) {
    backlogs_[node].batches.push_back(sent);
    backlogs_[node].since = std::min(backlogs_[node].since, now);
  }
  if (is_lock_op(command.op)) {
    open_[kind] = sent.get();
  } else if (command.op != Op::read_expiry) {
    // No later command may pass this one: a script must be loaded before it is called, for example. A question about
    // a key is the exception, since many busy calls would otherwise split the batches of all others.
    open_ = {};
  }
  return *sent;
}

void Outbox::take(std::vector<std::shared_ptr<const Batch>>& batches, const Rules& rules) {
  for (const std::shared_ptr<SentBatch>& sent : untaken_) {
    sent->batch.rules = rules;
    batches.emplace_back(sent, &sent->batch);
  }
  untaken_.clear();
  open_ = {};
  last_taken_ = last_serial_;
}

const Batch* Outbox::awaited(Node node) const {
  const auto& batches = backlogs_[node].batches;
  return batches.empty() || batches.front()->serial > last_taken_ ? nullptr : &batches.front()->batch;
}

const std::shared_ptr<Round>& Outbox::oldest(Node node) const {
  const Backlog& backlog = backlogs_[node];
  REDLOCK_ASSERT(!backlog.batches.empty());
  return backlog.batches.front()->rounds[backlog.answered];
}

void Outbox::drop_oldest(Node node) {
  Backlog& backlog = backlogs_[node];
  backlog.batches.front()->has_single_answers = true;
  if (++backlog.answered == backlog.batches.front()->rounds.size()) {
    drop_batch(node);
  }
}

bool Outbox::may_agree(Node node, std::size_t count) const {
  const Backlog& backlog = backlogs_[node];
  return backlog.answered == 0 && backlog.batches.front()->agreement && backlog.batches.front()->rounds.size() == count;
}

void Outbox::drop_batch(Node node) {
  Backlog& backlog = backlogs_[node];
  std::shared_ptr<SentBatch> answered = std::move(backlog.batches.front());
  backlog.batches.pop_front();
  backlog.answered = 0;
  backlog.since = backlog.batches.empty() ? never : backlog.batches.front()->sent;
  backlog.load.subtract(answered->load);
  REDLOCK_ASSERT(backlog.batches.empty() == (backlog.load.bytes == 0));
  if (answered.use_count() == 1) {
    for (std::shared_ptr<Round>& round : answered->rounds) {
      rounds_.give_back(std::move(round));
    }
    batches_.give_back(std::move(answered));
  }
}

void Outbox::withhold(Node node) {
  for (const std::shared_ptr<SentBatch>& sent : untaken_) {
    sent->batch.to.remove(node);
  }
  // A batch that has one node left would otherwise take in a command that is sent again to that node.
  open_ = {};
}

template <class Condition>
NodeSet Outbox::nodes_where(Condition condition) const {
  NodeSet nodes;
  for (Node node = 0; node < backlogs_.size(); ++node) {
    if (condition(backlogs_[node])) {
      nodes.add(node);
    }
  }
  return nodes;
}

NodeSet Outbox::silent_since(Instant time) const {
  return nodes_where([time](const Backlog& backlog) { return backlog.since <= time; });
}

NodeSet Outbox::with_work_of(std::size_t work) const {
  return nodes_where([work](const Backlog& backlog) { return backlog.load.work >= work; });
}

NodeSet Outbox::with_renewals_of(std::size_t work) const {
  return nodes_where([work](const Backlog& backlog) { return backlog.load.renewals >= work; });
}

NodeSet Outbox::overflowing() const {
  return nodes_where([](const Backlog& backlog) { return backlog.load.bytes > max_backlog_bytes; });
}

}  // namespace redlock::core
