#pragma once

#include "protocol/context.hpp"

namespace redlock::protocol {

/// Ends a lease here, then runs one round of compare-delete. It never retries: keys that it misses expire.
class Release final : public Machine {
 public:
  Release(Context& context, Id id, Id lease);

  void advance() override;

  /// A closing client waits for its releases.
  void close() override {}

 private:
  void finish(Result<void> result);

  bool was_held_ = false;
};

}  // namespace redlock::protocol
