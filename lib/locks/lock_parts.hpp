#pragma once

#include "leases/lease_keeper.hpp"
#include "locks/stay.hpp"
#include "waiting/outage.hpp"

namespace redlock::core {

/// The parts of the engine that an acquire, a hand-over or a worker of partitions uses, beside those that every lease
/// has.
struct LockParts {
  LeaseKeeper& leases;
  StayRules& stays;
  Outage& outage;
  RecordExpiry& expiry;
  Journal& journal;
};

}  // namespace redlock::core
