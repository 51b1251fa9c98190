#include "calls/pause.hpp"

#include <utility>

#include "engine/context.hpp"

namespace redlock::core {

void Pause::begin() {
  end_ = context_->now + span_;
  if (!reason_.empty()) {
    context_->telemetry.log(LogLevel::error, std::move(reason_));
  }
}

void Pause::advance() {
  if (context_->now < end_) {
    context_->scheduler.wake_at(*this, end_);
  } else {
    finish();
  }
}

}  // namespace redlock::core
