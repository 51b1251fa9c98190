#pragma once

#include "history.hpp"
#include "ledger.hpp"

namespace chaos {

/// Pays through the fence kit, on a connection of its own. It never looks at the lease, as if it had paused right after
/// a check, so the kit alone protects the ledger.
class Teller {
 public:
  /// Records the outcome. While `stop_order` is given, it waits between its read and its write.
  void pay(const ledger::Transfer& transfer, LeaseRecord& held, const char* stop_order);

 private:
  void read_and_write(const ledger::Transfer& transfer, LeaseRecord& held, const char* stop_order);
  void begin(const LeaseRecord& held);

  ledger::Database database_;
};

}  // namespace chaos
