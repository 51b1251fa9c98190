#pragma once

// The accounts of schema.sql. This code knows nothing of fences, since the kit protects the transaction around it.

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "database.hpp"

namespace ledger {

struct Transfer {
  std::string order_id;
  std::optional<std::string> payer;  ///< None for a deposit, whose money comes from outside.
  std::string payee;
  std::int64_t amount = 0;
};

struct Balances {
  std::int64_t payer = 0;
  std::int64_t payee = 0;
};

inline Balances read_balances(Database& database, const Transfer& transfer) {
  const auto balance_of = [&](const std::string& account) {
    const auto balance = database.query("SELECT balance FROM accounts WHERE name = $1", {account});
    if (!balance) {
      throw std::runtime_error("there is no account named " + account);
    }
    return std::stoll(*balance);
  };
  return {transfer.payer ? balance_of(*transfer.payer) : 0, balance_of(transfer.payee)};
}

/// The new balances come from those that were read, so whatever another writer did in between would be lost.
inline void write_transfer(Database& database, const Transfer& transfer, const Balances& before) {
  const char* const set_balance = "UPDATE accounts SET balance = $2 WHERE name = $1";
  database.query(set_balance, {transfer.payer, std::to_string(before.payer - transfer.amount)});
  database.query(set_balance, {transfer.payee, std::to_string(before.payee + transfer.amount)});
  database.query("INSERT INTO transfers VALUES ($1, $2, $3, $4)",
                 {transfer.order_id, transfer.payer, transfer.payee, std::to_string(transfer.amount)});
}

}  // namespace ledger
