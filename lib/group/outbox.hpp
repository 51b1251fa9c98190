#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <memory_resource>
#include <vector>

#include "base/pool.hpp"
#include "group/round.hpp"
#include "protocol/batch.hpp"
#include "protocol/config.hpp"

namespace redlock::core {

/// Gathers commands into batches, and remembers which batches each node has yet to answer: its *backlog*.
///
/// A command joins the open batch of its type, unless that would make the batch too heavy for one script, or carry the
/// command past another on the same name.
class Outbox {
 public:
  static constexpr std::size_t max_backlog_bytes = std::size_t{128} << 20;

  explicit Outbox(const Config& config);

  // Sending.

  /// Starts a round that has no owner yet. By default it has no voters.
  std::shared_ptr<Round> send(Command command, NodeSet to, bool listening, Instant now, Votes votes = {});

  void send_again(const std::shared_ptr<Round>& round, Node node, bool listening, Instant now);

  /// The round's owner wants no more answers.
  void leave(std::shared_ptr<Round> round);

  /// Closes the batches that have been gathered, and appends them to `batches`.
  void take(std::vector<std::shared_ptr<const Batch>>& batches, const Rules& rules);

  /// How many batches have been gathered since then.
  std::size_t untaken() const { return untaken_.size(); }

  /// Keeps the batches that have not been taken from going out on the node's next connection.
  void withhold(Node node);

  // Receiving. A node answers its batches in order.

  /// The batch that the node's next reply belongs to. Null if it has answered all that has been taken for it.
  const Batch* awaited(Node node) const;

  /// The rounds of the node's oldest unanswered batch, which there must be.
  const std::vector<std::shared_ptr<Round>>& oldest_rounds(Node node) const;

  /// The same for all its unanswered batches, oldest first.
  std::vector<std::shared_ptr<Round>> unanswered_rounds(Node node) const;

  /// About how many bytes the oldest batch takes for what can be large: names, payloads or the scripts.
  std::size_t oldest_bytes(Node node) const;

  /// Removes the oldest batch from the backlog, once its rounds have been given their replies one by one.
  void drop_oldest(Node node);

  /// Counts a yes to every command of that batch, and removes it. It returns false, and does nothing, if the batch has
  /// no `Agreement`. `trusted` are the nodes whose answers count.
  bool agree(Node node, NodeSet trusted, Quorum quorum);

  // The backlogs.

  /// When the node's oldest unanswered command was sent, or `never`.
  Instant waiting_since(Node node) const { return backlogs_[node].since; }

  /// The nodes that have not answered a command that was sent at `time` or before.
  NodeSet silent_since(Instant time) const;

  /// The node's unanswered work for calls.
  std::size_t work(Node node) const { return backlogs_[node].load.work; }

  /// The nodes with at least this much unanswered work: for calls, and for automatic renewals.
  NodeSet with_work_of(std::size_t work) const;
  NodeSet with_renewals_of(std::size_t work) const;

  /// The nodes whose unanswered commands take more than `max_backlog_bytes`.
  NodeSet overflowing() const;

  /// The nodes that have yet to answer a release, a `Revise` or an `Unlist`.
  NodeSet with_releases() const;

 private:
  /// What unanswered commands cost the node, and this process.
  struct Load {
    std::size_t work = 0;
    std::size_t renewals = 0;
    std::size_t bytes = 0;
    std::size_t releases = 0;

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
    std::size_t weight = 0;
    Load load;

    void clear();
  };

  struct Backlog {
    std::pmr::deque<std::shared_ptr<SentBatch>> batches;
    Instant since = never;
    Load load{};
  };

  void add(std::shared_ptr<Round> round, NodeSet to, bool listening, Instant now);
  SentBatch& batch_for(const Command& command, std::size_t weight, NodeSet to, bool listening, Instant now);
  void drop_batch(Node node);

  template <class Condition>
  NodeSet nodes_where(Condition condition) const;

  const Config& config_;
  std::pmr::unsynchronized_pool_resource memory_;
  Pool<Round> rounds_{8192};
  Pool<SentBatch> batches_{128};
  std::vector<Backlog> backlogs_;
  std::vector<std::shared_ptr<SentBatch>> untaken_;
  std::array<SentBatch*, std::variant_size_v<Command>> open_{};  ///< The batch that each type of command may join.
  std::uint64_t last_serial_ = 0;
  std::uint64_t last_taken_ = 0;

  /// The serial of the last batch that used each name, by hash. A collision only starts a batch that was not needed.
  std::vector<std::uint64_t> last_use_;
  std::vector<std::size_t> slots_;  ///< The hashes of the names of the command that is being added.
};

}  // namespace redlock::core
