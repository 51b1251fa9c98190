#pragma once

#include <string>
#include <utility>

#include "calls/call.hpp"

namespace redlock::core {

/// A call that ends after a span of the engine's time, for a recipe that must not try again at once.
class Pause final : public VoidCall {
 public:
  /// `reason` goes to the log, unless it is empty.
  Pause(Millis span, std::string reason) : span_(span), reason_(std::move(reason)) {}

  void begin() override;
  void advance() override;

 private:
  Millis span_;
  std::string reason_;
  Instant end_;
};

}  // namespace redlock::core
