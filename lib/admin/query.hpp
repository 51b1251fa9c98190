#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calls/call.hpp"
#include "redlock/stats.hpp"

namespace redlock::admin {

/// What one node has said to the latest question that it was asked.
struct Answer {
  NodeStatus status{};
  std::optional<core::Reply> reply{};
  core::Instant asked{};
  core::Instant answered{};
  bool is_late = false;  ///< It has owed an answer for all of `node_timeout`.

  /// Why the answer does not count, or empty if it does.
  std::string problem() const;

  /// Null unless the node has given a reply of this type.
  template <class T>
  const T* as() const {
    return reply ? std::get_if<T>(&*reply) : nullptr;
  }
};

/// An operator's call. It goes in steps, and each step asks every node, misconfigured ones too, its own question.
/// A step ends when all have answered or are down, or after `node_timeout`. An answer about one name may come in pages,
/// each of which has that time. The time in which a quorum connects is not counted.
class Query : public core::Call {
 public:
  explicit Query(core::Dispatcher& dispatcher) : Call(dispatcher) {}

  void begin() override { answers_.resize(config().nodes.size()); }
  void advance() final;
  void on_reply(core::Round& round, core::Node node, core::Reply&& reply) final;

 protected:
  /// If it returns nothing, the node is left out of this step, and keeps its earlier answer.
  virtual std::optional<core::Command> question_for(core::Node node) = 0;

  /// Called before each step. An override that returns false must arrange for the call to be advanced again later.
  virtual bool may_begin_step() { return true; }

  /// Whether the step may end before all have answered.
  virtual bool has_heard_enough() const { return false; }

  /// Another step follows unless this calls `finish`.
  virtual void on_step_ended() = 0;

  /// Ends the call with an error if too few nodes have an answer that counts. Returns whether it did.
  bool fail_without_quorum();

  void on_finished() override { leave_rounds(); }

  std::vector<Answer> answers_;                    ///< One per node.
  const core::Quorum quorum_ = config().quorum();  ///< A copy, since results are made when the engine may be gone.
  std::size_t step_ = 0;

 private:
  /// The phases follow each other in this order, once for each step.
  enum class Phase { between_steps, waiting_for_room, asking };

  core::Instant deadline() const;
  bool hear_nodes();
  void ask(core::Node node);
  bool asks_for_next_page(core::Round& round, core::Node node, core::Reply& reply);
  void leave_rounds();

  std::vector<std::shared_ptr<core::Round>> rounds_;

  /// What a node has sent so far of an answer that comes in pages.
  struct Pages {
    core::Page whole;
    std::size_t count = 0;
    std::optional<core::Command> next;
  };
  std::vector<Pages> pages_;

  core::NodeSet unasked_;
  core::NodeSet awaited_;
  core::Instant deadline_;
  Phase phase_ = Phase::between_steps;
};

}  // namespace redlock::admin
