// Moves money between two accounts in PostgreSQL, or pays it into one. With the fence kit, a holder that pauses past
// its lease cannot overwrite its successor's work, and an order that runs again is paid once.
//
//   redlock schema postgres | psql
//   psql -f schema.sql -c "INSERT INTO accounts VALUES ('alice', 100), ('bob', 0)"
//   REDLOCK_NODES=... ledger order-1 alice bob 30
//   REDLOCK_NODES=... ledger order-2 --deposit bob 5

#include <charconv>
#include <iostream>
#include <redlock/redlock.hpp>
#include <stdexcept>

#include "ledger.hpp"

namespace {

using namespace std::literals;

/// False if the order was paid before. An exception closes the connection, which rolls the transaction back.
bool pay(const redlock::Client& client, const ledger::Transfer& transfer) {
  ledger::Database database;
  std::vector<std::string> names{"account:" + transfer.payee};
  if (transfer.payer) {
    names.push_back("account:" + *transfer.payer);
  }
  const auto lease = client.acquire_all(names, {.wait = 90s, .fenced = true});
  if (!lease) {
    throw std::runtime_error(lease.error().message());
  }

  // The process may pause anywhere below. Once a successor has entered, nothing that it writes is committed.
  database.query("BEGIN");
  database.query("SELECT redlock_enter_all($1, $2)", {ledger::array_of(names), std::to_string(lease->fence().value())});
  const bool is_new = database.query("SELECT redlock_once($1)", {transfer.order_id}) == "t";
  if (is_new) {
    write_transfer(database, transfer, read_balances(database, transfer));
  }
  database.query("COMMIT");
  return is_new;
}

int ask_to_run_again(const std::exception& error) {
  std::cerr << error.what() << "\nIt is safe to run the same order again.\n";
  return 75;
}

std::int64_t parse_amount(std::string_view text) {
  std::int32_t amount = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
  if (error != std::errc{} || end != text.end() || amount <= 0) {
    throw std::runtime_error("the amount must be a whole number from 1 to 2147483647");
  }
  return amount;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) {
    throw std::runtime_error("usage: ledger ORDER_ID {PAYER | --deposit} PAYEE AMOUNT");
  }
  const auto payer = argv[2] == "--deposit"sv ? std::nullopt : std::optional<std::string>(argv[2]);
  const ledger::Transfer transfer{argv[1], payer, argv[3], parse_amount(argv[4])};
  const auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  if (!client) {
    throw std::runtime_error(client.error().message());
  }
  std::cout << (pay(*client, transfer) ? "paid\n" : "already paid\n");
} catch (const ledger::StaleFence& error) {
  return ask_to_run_again(error);
} catch (const ledger::Disconnected& error) {
  return ask_to_run_again(error);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
