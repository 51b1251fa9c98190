#pragma once

#include <memory>
#include <optional>
#include <string>

#include "admin/calls.hpp"
#include "waiting/retry_timer.hpp"

namespace redlock::admin {

/// What a watcher knows from one change to the next. One call at a time has it.
struct Watcher {
  std::string name{};
  Scope scope{};
  int permits = 0;  ///< How many to read, for `all_holders`.
  std::optional<LockReport> told{};
  core::Instant believed_until = core::never;  ///< While the nodes cannot tell, what was told stands until then.
  core::RetryTimer timer{};
};

/// Reads a name's holders at each notice and each poll, and ends when they differ from what the watcher was last told.
/// A watch is one such call after another, so a slow watcher gets the present state, and nothing piles up.
class NextChange : public QueryFor<LockReport> {
 public:
  explicit NextChange(std::shared_ptr<Watcher> watcher) : watcher_(std::move(watcher)) {}

  void begin() override;
  void on_notice(core::Node node) override;

 protected:
  void on_finished(core::Context& context) override;

 private:
  bool may_begin_step() override;
  std::optional<core::Command> question_for(core::Node node) override;
  bool has_heard_enough() const override;
  void on_step_ended() override;
  Result<LockReport> take_value() override { return watcher_->told.value(); }

  Reading read() const { return {watcher_->name, answers_, quorum_}; }
  void tell(LockReport report);

  std::shared_ptr<Watcher> watcher_;
  std::uint64_t number_ = 0;
  core::Instant step_began_;
};

}  // namespace redlock::admin
