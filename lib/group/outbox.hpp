#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <memory_resource>
#include <vector>

#include "base/pool.hpp"
#include "group/round.hpp"

namespace redlock::core {

/// Gathers commands into batches, and remembers which of them each node has yet to answer.
///
/// A command joins the open batch of its kind, unless that would carry it past another command on the same name.
class Outbox {
 public:
  static constexpr std::size_t max_batch_keys = 128;  ///< One command may exceed it, but then closes the batch.
  static constexpr std::size_t max_backlog_bytes = std::size_t{128} << 20;

  Outbox(std::size_t nodes, std::pmr::memory_resource& memory);

  std::shared_ptr<Round> new_round() { return rounds_.take(); }

  /// The round's owner wants no more answers.
  void leave(std::shared_ptr<Round> round);

  void send(std::shared_ptr<Round> round, NodeSet to, bool listening, Instant now);

  /// Closes the batches that have been gathered, and appends them to `batches`.
  void take(std::vector<std::shared_ptr<const Batch>>& batches, const Rules& rules);

  /// The batch that the node's next reply belongs to. Null if it has been sent nothing that it has not answered.
  const Batch* awaited(Node node) const;

  /// The round of the node's oldest unanswered command, which there must be. Valid until the next change.
  const std::shared_ptr<Round>& oldest(Node node) const;
  void drop_oldest(Node node);

  /// Whether the node owes exactly `count` answers to the awaited batch, and may give them as one with `agree`.
  bool may_agree(Node node, std::size_t count) const;

  /// Takes a yes to all of the awaited batch. Calls `wake` with each owner, unless the nodes that have answered are
  /// too few to decide anything. `voters` are the nodes whose answers count.
  template <class Wake>
  void agree(Node node, NodeSet voters, std::size_t quorum, Wake wake) {
    const SentBatch& sent = *backlogs_[node].batches.front();
    Agreement& agreement = *sent.agreement;
    agreement.nodes.add(node);
    const bool is_early =
        !sent.has_single_answers && agreement.nodes.size() < quorum && (voters & sent.batch.to).size() >= quorum;
    if (!is_early && agreement.rounds > 0) {
      for (const std::shared_ptr<Round>& round : sent.rounds) {
        if (round->owner) {
          wake(*round->owner);
        }
      }
    }
    drop_batch(node);
  }

  /// Keeps batches that have not been taken from going out on the node's next connection.
  void withhold(Node node);

  /// When the node's oldest unanswered command was sent, or `never`.
  Instant waiting_since(Node node) const { return backlogs_[node].since; }

  /// The nodes that have not answered a command that was sent at `time` or before.
  NodeSet silent_since(Instant time) const;

  /// The nodes with at least this much unanswered work: for calls, and for the watchdog's renewals.
  NodeSet with_work_of(std::size_t work) const;
  NodeSet with_renewals_of(std::size_t work) const;

  /// The nodes whose unanswered commands take more than `max_backlog_bytes`.
  NodeSet overflowing() const;

  bool awaits_release(Node node) const { return backlogs_[node].load.releases > 0; }

 private:
  /// What unanswered commands cost the node, and this process.
  struct Load {
    std::size_t work = 0;
    std::size_t renewals = 0;
    std::size_t bytes = 0;
    std::size_t releases = 0;  ///< With the revisions of records, which a closing client waits for too.

    static Load of(const Command& command);
    void add(const Load& other);
    void subtract(const Load& other);
  };

  struct SentBatch {
    Batch batch;
    std::vector<std::shared_ptr<Round>> rounds;  ///< One per command.
    std::shared_ptr<Agreement> agreement;
    bool has_single_answers = false;  ///< Whether a node has answered its commands one by one.
    Instant sent;
    std::uint64_t serial = 0;
    std::size_t keys = 0;
    Load load;

    void clear();
  };

  struct Backlog {
    std::pmr::deque<std::shared_ptr<SentBatch>> batches;
    std::size_t answered = 0;  ///< Within the first batch.
    Instant since = never;
    Load load{};
  };

  SentBatch& batch_for(const Command& command, NodeSet to, bool listening, Instant now);
  void drop_batch(Node node);

  template <class Condition>
  NodeSet nodes_where(Condition condition) const;

  Pool<Round> rounds_{8192};
  Pool<SentBatch> batches_{128};
  std::vector<Backlog> backlogs_;
  std::vector<std::shared_ptr<SentBatch>> untaken_;
  std::array<SentBatch*, static_cast<std::size_t>(Op::release) + 1> open_{};  ///< By the `Op` of a lock.
  std::uint64_t last_serial_ = 0;
  std::uint64_t last_taken_ = 0;

  /// The serial of the last batch that used each name, by hash. A collision only starts a batch that was not needed.
  std::vector<std::uint64_t> last_use_;
  std::vector<std::size_t> slots_;  ///< The hashes of the command that is being added.
};

}  // namespace redlock::core
