#include "protocol/outbox.hpp"

#include <algorithm>
#include <string>

namespace redlock::protocol {
namespace {

constexpr std::size_t hash_slots = 8192;

// About what a command costs in memory until it is answered.
std::size_t bytes_of(const Command& command) {
  std::size_t bytes = 512;
  for (const std::string& key : command.bid->keys) {
    bytes += key.size();
  }
  return bytes;
}

}  // namespace

Outbox::Outbox(std::size_t nodes) : backlogs_(nodes), last_use_(hash_slots) {}

void Outbox::send(std::shared_ptr<Round> round, NodeSet to, bool listening, Instant now) {
  if (to.empty()) {
    return;
  }
  const Command& command = round->command;
  const Bid& bid = *command.bid;
  slots_.clear();
  for (const std::string& key : bid.keys) {
    slots_.push_back(std::hash<std::string>{}(bid.pool.empty() ? key : bid.pool) % hash_slots);
  }
  Shipment& shipment = shipment_for(command, to, listening, now);
  for (const std::size_t slot : slots_) {
    last_use_[slot] = shipment.serial;
  }
  const std::size_t bytes = bytes_of(command);
  for (const Node node : to) {
    backlogs_[node].bytes += bytes;
  }
  shipment.bytes += bytes;
  shipment.keys += bid.keys.size();
  shipment.batch.commands.push_back(command);
  shipment.rounds.push_back(std::move(round));
}

Outbox::Shipment& Outbox::shipment_for(const Command& command, NodeSet to, bool listening, Instant now) {
  Shipment*& open = open_[static_cast<std::size_t>(command.op)];
  if (open && open->batch.to == to && open->batch.listening == listening && open->keys < max_batch_keys &&
      std::ranges::all_of(slots_, [&](std::size_t slot) { return last_use_[slot] <= open->serial; })) {
    return *open;
  }
  auto shipment = std::make_shared<Shipment>();
  shipment->batch = {.op = command.op, .to = to, .listening = listening};
  shipment->sent = now;
  shipment->serial = ++last_serial_;
  for (const Node node : to) {
    backlogs_[node].shipments.push_back(shipment);
  }
  open = untaken_.emplace_back(std::move(shipment)).get();
  return *open;
}

std::vector<std::shared_ptr<const Batch>> Outbox::take() {
  std::vector<std::shared_ptr<const Batch>> batches;
  batches.reserve(untaken_.size());
  for (const auto& shipment : untaken_) {
    batches.emplace_back(shipment, &shipment->batch);
  }
  untaken_.clear();
  open_ = {};
  return batches;
}

const std::shared_ptr<Round>& Outbox::oldest(Node node) const {
  const Backlog& backlog = backlogs_[node];
  return backlog.shipments.front()->rounds[backlog.answered];
}

void Outbox::drop_oldest(Node node) {
  Backlog& backlog = backlogs_[node];
  const Shipment& shipment = *backlog.shipments.front();
  if (++backlog.answered == shipment.rounds.size()) {
    backlog.bytes -= shipment.bytes;
    backlog.shipments.pop_front();
    backlog.answered = 0;
  }
}

void Outbox::withhold(Node node) {
  for (const auto& shipment : untaken_) {
    shipment->batch.to.remove(node);
  }
}

Instant Outbox::waiting_since(Node node) const {
  const auto& shipments = backlogs_[node].shipments;
  return shipments.empty() ? never : shipments.front()->sent;
}

}  // namespace redlock::protocol
