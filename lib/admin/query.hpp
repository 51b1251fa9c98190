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

  /// Null if the node has reported nothing.
  template <class T>
  const T* report() const {
    return reply ? std::get_if<T>(reply->report.get()) : nullptr;
  }
};

/// An operator's call. It goes in steps, and each step asks every node, misconfigured ones too, its own question.
/// A step ends when all have answered or are down, or after `node_timeout`.
class Query : public core::Call {
 public:
  void begin() override;
  void advance() final;
  void on_reply(core::Round& round, core::Node node, core::Reply&& reply) final;

 protected:
  /// Nothing leaves the node out of this step, and keeps its earlier answer.
  virtual std::optional<core::Command> question_for(core::Node node) = 0;

  /// Asked until it says yes. If it says no, it must see to it that the call advances again.
  virtual bool may_begin_step() { return true; }

  /// Whether the step may end before all have answered.
  virtual bool has_heard_enough() const { return false; }

  /// Another step follows unless this calls `finish`.
  virtual void on_step_ended() = 0;

  /// Ends the call with an error if too few nodes have an answer that counts. Returns whether it did.
  bool fail_without_quorum();

  void on_finished(core::Context& context) override { leave_rounds(context); }

  static core::Command about(std::string name, core::Op op);

  std::vector<Answer> answers_;  ///< One per node.
  std::size_t quorum_ = 0;
  std::size_t step_ = 0;

 private:
  void begin_step();
  void ask(core::Node node);
  void leave_rounds(core::Context& context);

  std::vector<std::shared_ptr<core::Round>> rounds_;
  core::NodeSet unasked_;
  core::NodeSet awaited_;
  core::Instant deadline_;
  bool is_between_steps_ = true;
  bool is_admitted_ = false;
};

}  // namespace redlock::admin
