#pragma once

#include <memory>
#include <string>
#include <vector>

#include "locks/lock_parts.hpp"
#include "partitions/standing.hpp"

namespace redlock::core {

/// Reads the records of some of the partitions while their owners are alive, and gives them to `RecordExpiry`.
///
/// A dead owner's record ends one `ttl` after its last version was first seen. A sweep would see that only once a
/// renewal had been missed, which costs up to half a `ttl` more. This is only for speed: the sweeps still find what it
/// misses.
class RecordWatch final : public RoundOwner {
 public:
  /// `partition` is the request for one of them.
  RecordWatch(const LockParts& parts, const Request& partition) : parts_(parts), partition_(partition) {}

  /// Reads if that is due, and returns when it next is.
  Instant advance(const Standing& standing);

  void stop();

 private:
  void read(const Standing& standing);
  void on_reply(Round& round, Node node, Reply&& reply) override;
  void on_agreement() override {}

  const LockParts& parts_;
  const Request& partition_;
  std::vector<std::shared_ptr<Round>> rounds_;
  Instant due_ = Instant::min();
};

}  // namespace redlock::core
