#include "group/outbox.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <variant>

#include "base/prefetch.hpp"
#include "protocol/weight.hpp"

namespace redlock::core {
namespace {

constexpr std::size_t hash_slots = 8192;

// A command keeps its round and its lease in memory until it is answered, which takes about a kilobyte.
constexpr std::size_t bytes_per_command = 1024;

// This is more than all the scripts take together.
constexpr std::size_t bytes_of_scripts = std::size_t{256} << 10;

// The owners are about to be woken, and will then need their leases, of which the bids are a part. Both objects start a
// little before those pointers.
void prefetch_owners(const std::vector<std::shared_ptr<Round>>& rounds) {
  for (const std::shared_ptr<Round>& round : rounds) {
    prefetch(round.get(), sizeof(Round));
  }
  for (const std::shared_ptr<Round>& round : rounds) {
    if (round->owner) {
      prefetch(round->owner, 128, -64);
      prefetch(&round->bid(), 3 * sizeof(Bid), -64);
    }
  }
}

}  // namespace

Outbox::Load Outbox::Load::of(const Command& command) {
  const auto* const renew = std::get_if<command::Renew>(&command);
  const bool is_release = std::holds_alternative<command::Release>(command) ||
                          std::holds_alternative<command::Revise>(command) ||
                          std::holds_alternative<command::Unlist>(command);
  Load load{.bytes = bytes_per_command, .releases = is_release ? 1U : 0U};
  (renew != nullptr && renew->origin == Origin::renewer ? load.renewals : load.work) = work_of(command);
  if (const Bid* const bid = bid_of(command)) {
    load.bytes += bid->payload->size();
    for (const std::string& name : bid->names) {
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
  weight = 0;
  load = {};
}

Outbox::Outbox(const Config& config) : config_(config), last_use_(hash_slots) {
  backlogs_.reserve(config.nodes.size());
  for (Node node = 0; node < config.nodes.size(); ++node) {
    backlogs_.push_back({.batches = std::pmr::deque<std::shared_ptr<SentBatch>>(&memory_)});
  }
}

std::shared_ptr<Round> Outbox::send(Command command, NodeSet to, bool listening, Instant now, Votes votes) {
  std::shared_ptr<Round> round = rounds_.take();
  round->command = std::move(command);
  round->sent = to;
  round->start = now;
  round->votes = votes;
  if (!to.empty()) {
    add(round, to, listening, now);
  }
  return round;
}

void Outbox::send_again(const std::shared_ptr<Round>& round, Node node, bool listening, Instant now) {
  round->resent.add(node);
  add(round, NodeSet::of(node), listening, now);
}

void Outbox::leave(std::shared_ptr<Round> round) {
  round->owner = nullptr;
  if (round->agreement) {
    --round->agreement->rounds;
  }
  rounds_.give_back(std::move(round));
}

void Outbox::add(std::shared_ptr<Round> round, NodeSet to, bool listening, Instant now) {
  const Command& command = round->command;
  const Bid* const bid = bid_of(command);
  slots_.clear();
  if (bid != nullptr) {
    for (const std::string& name : bid->names) {
      prefetch(&last_use_[slots_.emplace_back(std::hash<std::string>{}(name) % hash_slots)], 1);
    }
  }
  const Weight weight(command, config_);
  SentBatch& sent = batch_for(command, weight.total, to, listening, now);
  const Load load = Load::of(command);
  for (const Node node : to) {
    backlogs_[node].load.add(load);
  }
  sent.load.add(load);
  sent.weight += weight.total;
  sent.batch.keys_per_script = weight.keys_per_script;
  if (sent.agreement) {
    REDLOCK_ASSERT(!round->agreement);
    round->agreement = sent.agreement;
    round->votes.count_yes_from(sent.agreement->nodes);
    ++sent.agreement->rounds;
  }
  sent.batch.commands.push_back(command);
  sent.rounds.push_back(std::move(round));
  for (const std::size_t slot : slots_) {
    last_use_[slot] = sent.serial;
  }
}

Outbox::SentBatch& Outbox::batch_for(const Command& command, std::size_t weight, NodeSet to, bool listening,
                                     Instant now) {
  if (SentBatch* const open = open_[command.index()];
      open && open->batch.to == to && open->batch.listening == listening &&
      open->weight + weight <= config_.script_weight &&
      (open->serial == last_serial_ ||
       std::ranges::all_of(slots_, [&](std::size_t slot) { return last_use_[slot] <= open->serial; }))) {
    return *open;
  }

  const bool is_about_locks = bid_of(command) != nullptr;
  const std::shared_ptr<SentBatch>& sent = untaken_.emplace_back(batches_.take());
  sent->batch.to = to;
  sent->batch.listening = listening;
  sent->sent = now;
  sent->serial = ++last_serial_;
  // A batch to a single node gets no agreement, which would save nothing. That also suits a command that is sent again,
  // which has the agreement of its first batch, and an operator's, whose owner must see each reply.
  if (is_about_locks && to.size() > 1) {
    sent->agreement = std::make_shared<Agreement>();
  }
  for (const Node node : to) {
    backlogs_[node].batches.push_back(sent);
    backlogs_[node].since = std::min(backlogs_[node].since, now);
  }
  if (is_about_locks) {
    open_[command.index()] = sent.get();
  } else {
    // Later commands must not overtake this one by joining an earlier batch: a script must be loaded before it is
    // called, for example.
    open_ = {};
  }
  return *sent;
}

void Outbox::take(std::vector<std::shared_ptr<const Batch>>& batches, const Rules& rules) {
  for (const std::shared_ptr<SentBatch>& sent : untaken_) {
    sent->batch.rules = rules;
    sent->batch.id = rules.client + sent->serial;
    batches.emplace_back(sent, &sent->batch);
  }
  untaken_.clear();
  open_ = {};
  last_taken_ = last_serial_;
}

void Outbox::withhold(Node node) {
  for (const std::shared_ptr<SentBatch>& sent : untaken_) {
    sent->batch.to.remove(node);
  }
  // An open batch may have one node left now. A command that is sent again to that node must not join it, since the
  // command would then have two agreements.
  open_ = {};
}

const Batch* Outbox::awaited(Node node) const {
  const auto& batches = backlogs_[node].batches;
  return batches.empty() || batches.front()->serial > last_taken_ ? nullptr : &batches.front()->batch;
}

const std::vector<std::shared_ptr<Round>>& Outbox::oldest_rounds(Node node) const {
  REDLOCK_ASSERT(!backlogs_[node].batches.empty());
  return backlogs_[node].batches.front()->rounds;
}

std::vector<std::shared_ptr<Round>> Outbox::unanswered_rounds(Node node) const {
  std::vector<std::shared_ptr<Round>> rounds;
  for (const std::shared_ptr<SentBatch>& sent : backlogs_[node].batches) {
    rounds.insert(rounds.end(), sent->rounds.begin(), sent->rounds.end());
  }
  return rounds;
}

std::size_t Outbox::oldest_bytes(Node node) const {
  REDLOCK_ASSERT(!backlogs_[node].batches.empty());
  const SentBatch& sent = *backlogs_[node].batches.front();
  return sent.batch.is<command::LoadScripts>() ? bytes_of_scripts
                                               : sent.load.bytes - (bytes_per_command * sent.rounds.size());
}

void Outbox::drop_oldest(Node node) {
  backlogs_[node].batches.front()->has_single_answers = true;
  drop_batch(node);
}

bool Outbox::agree(Node node, NodeSet trusted, Quorum quorum) {
  const SentBatch& sent = *backlogs_[node].batches.front();
  if (!sent.agreement) {
    return false;
  }
  sent.agreement->nodes.add(node);
  // While every answer is a yes and a quorum is still to come, no owner could decide anything, so none is woken.
  const bool is_early =
      !sent.has_single_answers && !quorum.is_met_by(sent.agreement->nodes) && quorum.is_met_by(trusted & sent.batch.to);
  if (!is_early && sent.agreement->rounds > 0) {
    prefetch_owners(sent.rounds);
    for (const std::shared_ptr<Round>& round : sent.rounds) {
      if (round->owner) {
        round->owner->on_agreement();
      }
    }
  }
  drop_batch(node);
  return true;
}

void Outbox::drop_batch(Node node) {
  Backlog& backlog = backlogs_[node];
  std::shared_ptr<SentBatch> answered = std::move(backlog.batches.front());
  backlog.batches.pop_front();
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

template <class Condition>
NodeSet Outbox::nodes_where(Condition condition) const {
  return NodeSet::first(backlogs_.size()).where([&](Node node) { return condition(backlogs_[node]); });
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

NodeSet Outbox::with_releases() const {
  return nodes_where([](const Backlog& backlog) { return backlog.load.releases > 0; });
}

}  // namespace redlock::core
