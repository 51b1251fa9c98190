#include "runtime/hooks.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace redlock::detail {

class Hooks::Batch final : public core::Task {
 public:
  Batch(Hooks& hooks, core::Turn& turn) : hooks_(hooks), events_(std::move(turn.events)), log_(std::move(turn.log)) {}

  // Each item is claimed first, since `run_all` may come while a hook is running, or from inside one.
  void run() override {
    for (std::size_t item = next_++; item < events_.size() + log_.size(); item = next_++) {
      --hooks_.waiting_;
      const core::LogLine* const line = item < events_.size() ? nullptr : &log_[item - events_.size()];
      hooks_.call_safely([&] { line ? hooks_.on_log_(line->level, line->text) : hooks_.on_event_(events_[item]); });
    }
  }

  void drop() override {
    while (next_++ < events_.size() + log_.size()) {
      --hooks_.waiting_;
      ++hooks_.dropped_;
    }
  }

 private:
  Hooks& hooks_;
  const std::vector<Event> events_;
  const std::vector<core::LogLine> log_;
  std::atomic<std::size_t> next_ = 0;
};

std::shared_ptr<core::Task> Hooks::task_for(core::Turn& turn) {
  constexpr std::size_t max_waiting = 100'000;
  const std::size_t offered = turn.events.size() + turn.log.size();
  const std::size_t taken = std::min(offered, max_waiting - waiting_);
  if (taken < offered) {
    dropped_ += offered - taken;
    turn.events.resize(std::min(turn.events.size(), taken));
    turn.log.resize(taken - turn.events.size());
  }
  if (taken == 0) {
    return nullptr;
  }
  waiting_ += taken;
  // Batches that have ended are cleared out only when the vector would grow, which keeps that cheap.
  if (batches_.size() == batches_.capacity()) {
    std::erase_if(batches_, [](const std::weak_ptr<Batch>& each) { return each.expired(); });
    batches_.reserve((2 * batches_.size()) + 16);
  }
  auto batch = std::make_shared<Batch>(*this, turn);
  batches_.push_back(batch);
  return batch;
}

void Hooks::run_all() {
  for (const std::weak_ptr<Batch>& each : batches_) {
    if (const std::shared_ptr<Batch> batch = each.lock()) {
      batch->run();
    }
  }
}

void Hooks::report(std::string_view what) const noexcept {
  try {
    if (on_log_) {
      on_log_(LogLevel::error, "a callback, hook or executor threw " + core::quoted(what) + ". Catch it there.");
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the log itself is broken.
  }
}

}  // namespace redlock::detail
