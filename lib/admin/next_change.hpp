#pragma once

#include <memory>
#include <optional>
#include <string>

#include "admin/calls.hpp"
#include "base/entropy.hpp"
#include "waiting/retry_timer.hpp"

namespace redlock::admin {

using core::Scope;

/// What a watcher knows from one change to the next. One call at a time has it.
struct WatchState {
  std::string name{};
  Scope scope{};
  int permits = 0;  ///< How many to read, if the scope has any.
  std::optional<LockReport> told{};
  core::Instant believed_until = core::never;  ///< Without a clear reading, `told` stands until this time.
  core::RetryTimer timer{};
  std::uint64_t number = 0;  ///< That of its ticket, or 0 before the first call.
  std::size_t watchers = 1;  ///< How many the name had at the last reading.
};

/// Reads a name's holders at each notice and each poll, and ends when they differ from what the watcher was last told.
/// A watch is one such call after another, so a slow watcher gets the present state, and nothing piles up.
class NextChange : public QueryFor<LockReport> {
 public:
  NextChange(core::Dispatcher& dispatcher, core::Entropy& entropy, std::shared_ptr<WatchState> state)
      : CallFor(dispatcher), entropy_(entropy), state_(std::move(state)) {}

  void begin() override;
  void on_notice(core::Node node) override;

 protected:
  void on_finished() override;

 private:
  bool may_begin_step() override;
  std::optional<core::Command> question_for(core::Node node) override;
  bool has_heard_enough() const override;
  void on_step_ended() override;
  Result<LockReport> take_value() override { return state_->told.value(); }

  Reading read() const { return {state_->name, answers_, quorum_}; }
  void tell(LockReport report);

  core::Entropy& entropy_;
  std::shared_ptr<WatchState> state_;
  core::Instant step_began_;
  bool is_quiet_ = false;  ///< Whether the last reading was clear, and showed no change.
};

}  // namespace redlock::admin
