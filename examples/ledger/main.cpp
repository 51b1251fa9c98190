// Moves money between two accounts in PostgreSQL, or pays it into one. The database checks the lease's fence, so a
// holder that pauses past its lease cannot overwrite its successor's work.
//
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
using ledger::Outcome;

Outcome pay(const redlock::Client& client, ledger::Ledger& accounts, const ledger::Transfer& transfer) {
  // Both calls wait in the same queues, so deposits to a busy account cannot keep a transfer out.
  const redlock::LockOptions options{.wait = 90s, .fenced = true};
  const std::string payee = "account:" + transfer.payee;
  const auto lease = transfer.payer ? client.acquire_all({"account:" + *transfer.payer, payee}, options)
                                    : client.acquire(payee, options);
  if (!lease) {
    throw std::runtime_error(lease.error().message());
  }
  const std::int64_t fence = lease->fence().value();

  const auto balances = accounts.fence_and_read(transfer, fence);  // Shuts out every earlier holder.
  if (!balances) {
    return Outcome::stale;
  }
  // The process may pause here for any length of time. If a successor has come, the database refuses the write.
  return accounts.write(transfer, balances->after(transfer), fence);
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
  ledger::Ledger accounts;

  const Outcome outcome = pay(*client, accounts, transfer);
  if (outcome == Outcome::stale) {
    std::cout << "refused: a later holder has taken over. It is safe to run the same order again.\n";
    return 75;
  }
  std::cout << (outcome == Outcome::written ? "paid\n" : "already paid\n");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
