#pragma once

#include "leases/lease_keeper.hpp"
#include "locks/stay.hpp"
#include "waiting/outage.hpp"

namespace redlock::core {

/// The parts of the engine that an acquire or a hand-over works with, beside those that every lease has.
struct LockParts {
  LeaseKeeper& leases;
  StayRules& stays;
  Outage& outage;
};

}  // namespace redlock::core
