#pragma once

#include "protocol/context.hpp"

namespace redlock::protocol {

/// A call to `wait_ready`.
class Readiness final : public Machine {
 public:
  Readiness(Context& context, Id id, Millis timeout);

  void advance() override;
  void close() override;

 private:
  void reconnect_all();
  bool has_stragglers() const;
  void finish(Result<void> result);

  Instant deadline_;
  Instant stragglers_until_ = never;  ///< Set once the outcome is clear but for the nodes that have yet to answer.
};

}  // namespace redlock::protocol
