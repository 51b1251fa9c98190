#include "teller.hpp"

#include <stdexcept>
#include <thread>

#include "orders.hpp"

namespace chaos {

void Teller::pay(const ledger::Transfer& transfer, LeaseRecord& held, const char* stop_order) {
  try {
    read_and_write(transfer, held, stop_order);
    held.note_outcome("written", transfer.order_id);
  } catch (const ledger::StaleFence&) {
    held.note_outcome("stale", transfer.order_id);
    database_ = {};
  } catch (const ledger::Disconnected&) {
    held.note_outcome("disconnected", transfer.order_id);
    database_ = {};
  }
}

void Teller::read_and_write(const ledger::Transfer& transfer, LeaseRecord& held, const char* stop_order) {
  begin(held);
  const ledger::Balances balances = read_balances(database_, transfer);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  if (stop_order != nullptr && is_ordered(stop_order)) {
    // The kit would end a session that waits inside its transaction, and then no fence would be put to the test.
    database_.query("COMMIT");
    held.note("parked");
    held.hold_while([&] { return is_ordered(stop_order); });
    begin(held);
  }
  if (database_.query("SELECT redlock_once($1)", {transfer.order_id}) != "t") {
    throw std::runtime_error("redlock_once took a new order for an old one: " + transfer.order_id);
  }
  write_transfer(database_, transfer, balances);
  database_.query("COMMIT");
}

void Teller::begin(const LeaseRecord& held) {
  database_.query("BEGIN");
  if (!is_ordered("unfenced")) {
    database_.query("SELECT redlock_enter_all($1, $2)", {ledger::array_of(held.names()), std::to_string(held.fence())});
  }
}

}  // namespace chaos
