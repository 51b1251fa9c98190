#include "ledger.hpp"

#include <libpq-fe.h>

#include <stdexcept>

namespace ledger {

Ledger::Ledger() : connection_(PQconnectdb(""), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    throw std::runtime_error(PQerrorMessage(connection_.get()));
  }
}

std::optional<Balances> Ledger::fence_and_read(const Transfer& transfer, std::int64_t fence) {
  const auto payer = transfer.payer ? fence_and_read(*transfer.payer, fence) : 0;
  const auto payee = fence_and_read(transfer.payee, fence);
  if (!payer || !payee) {
    return std::nullopt;
  }
  return Balances{*payer, *payee};
}

std::optional<std::int64_t> Ledger::fence_and_read(const std::string& account, std::int64_t fence) {
  const auto balance = query("UPDATE accounts SET fence = $2 WHERE name = $1 AND fence <= $2 RETURNING balance",
                             {account, std::to_string(fence)});
  if (balance) {
    return std::stoll(*balance);
  }
  if (!query("SELECT name FROM accounts WHERE name = $1", {account})) {
    throw std::runtime_error("there is no account named " + account);
  }
  return std::nullopt;
}

Outcome Ledger::write(const Transfer& transfer, const Balances& balances, std::int64_t fence) {
  const auto outcome = query("SELECT write_transfer($1, $2, $3, $4, $5, $6, $7)",
                             {transfer.order_id, transfer.payer, transfer.payee, std::to_string(transfer.amount),
                              std::to_string(balances.payer), std::to_string(balances.payee), std::to_string(fence)});
  if (outcome == "written") {
    return Outcome::written;
  }
  return outcome == "duplicate" ? Outcome::duplicate : Outcome::stale;
}

std::optional<std::string> Ledger::query(const char* statement,
                                         const std::vector<std::optional<std::string>>& parameters) {
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const auto& parameter : parameters) {
    values.push_back(parameter ? parameter->c_str() : nullptr);
  }
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
      PQexecParams(connection_.get(), statement, static_cast<int>(values.size()), nullptr, values.data(), nullptr,
                   nullptr, 0),
      PQclear);
  if (PQresultStatus(result.get()) != PGRES_TUPLES_OK) {
    throw std::runtime_error(PQerrorMessage(connection_.get()));
  }
  if (PQntuples(result.get()) == 0) {
    return std::nullopt;
  }
  return PQgetvalue(result.get(), 0, 0);
}

}  // namespace ledger
