#pragma once

#include <string>
#include <utility>

#include "base/journal.hpp"
#include "calls/call.hpp"

namespace redlock::core {

/// A call that ends after a span of the engine's time, for a recipe that must not try again at once.
class Pause final : public VoidCall {
 public:
  /// `reason` goes to the log, unless it is empty.
  Pause(Dispatcher& dispatcher, Journal& journal, Millis span, std::string reason)
      : VoidCall(dispatcher), journal_(journal), span_(span), reason_(std::move(reason)) {}

  void begin() override {
    end_ = now() + span_;
    if (!reason_.empty()) {
      journal_.log(LogLevel::error, std::move(reason_));
    }
  }

  void advance() override { now() < end_ ? wake_at(end_) : finish(); }

 private:
  Journal& journal_;
  Millis span_;
  std::string reason_;
  Instant end_;
};

}  // namespace redlock::core
