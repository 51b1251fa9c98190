#pragma once

#include "calls/call.hpp"
#include "locks/stay.hpp"

namespace redlock::core {

/// A call to `wait_ready`.
class Readiness final : public VoidCall {
 public:
  explicit Readiness(Millis timeout) : timeout_(timeout) {}

  void begin() override;
  void advance() override;
  bool has_stayed() const override { return stay_.has_begun(); }

 private:
  void reconnect(NodeSet nodes);
  bool has_stragglers() const;

  Millis timeout_;
  Instant deadline_;
  Stay stay_;
  Instant stragglers_until_ = never;  ///< Set once the outcome is clear but for the nodes that have yet to answer.
};

}  // namespace redlock::core
