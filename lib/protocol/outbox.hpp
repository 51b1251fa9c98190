#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "protocol/messages.hpp"
#include "protocol/round.hpp"

namespace redlock::protocol {

/// Gathers commands into batches, and remembers which of them each node has yet to answer.
///
/// A command joins the open batch of its kind unless that would carry it past another command on the same key.
class Outbox {
 public:
  static constexpr std::size_t max_batch_keys = 128;  ///< One command may exceed it, but then closes the batch.
  static constexpr std::size_t max_backlog_bytes = std::size_t{128} << 20;

  explicit Outbox(std::size_t nodes);

  void send(std::shared_ptr<Round> round, NodeSet to, bool listening, Instant now);
  std::vector<std::shared_ptr<const Batch>> take();

  /// The round of the node's oldest unanswered command, which there must be. Valid until the next change.
  const std::shared_ptr<Round>& oldest(Node node) const;
  void drop_oldest(Node node);

  /// Keeps batches that have not been taken from going out on the node's next connection.
  void withhold(Node node);

  /// When the node's oldest unanswered command was sent, or `never`.
  Instant waiting_since(Node node) const;
  bool full(Node node) const { return backlogs_[node].bytes > max_backlog_bytes; }

 private:
  struct Shipment {
    Batch batch;
    std::vector<std::shared_ptr<Round>> rounds;
    Instant sent;
    std::uint64_t serial = 0;
    std::size_t keys = 0;
    std::size_t bytes = 0;
  };

  struct Backlog {
    std::deque<std::shared_ptr<Shipment>> shipments;
    std::size_t answered = 0;  ///< Within the first shipment.
    std::size_t bytes = 0;
  };

  Shipment& shipment_for(const Command& command, NodeSet to, bool listening, Instant now);

  std::vector<Backlog> backlogs_;
  std::vector<std::shared_ptr<Shipment>> untaken_;
  std::array<Shipment*, 4> open_{};  ///< By `Op`.
  std::uint64_t last_serial_ = 0;

  /// The last shipment that used each key, by hash. A collision only starts a batch that was not needed.
  std::vector<std::uint64_t> last_use_;
  std::vector<std::size_t> slots_;  ///< Those of the command in hand.
};

}  // namespace redlock::protocol
