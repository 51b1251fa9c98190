#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct pg_conn;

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

  Balances after(const Transfer& transfer) const { return {payer - transfer.amount, payee + transfer.amount}; }
};

enum class Outcome {
  written,
  duplicate,  ///< The order was written before. Nothing changed.
  stale,      ///< A later holder has recorded its fence. Nothing changed.
};

/// The accounts of schema.sql, which check fences. For one thread. A database error throws `std::runtime_error`.
class Ledger {
 public:
  /// Connects to where libpq's variables point: PGHOST, PGUSER, PGDATABASE and the rest.
  Ledger();

  /// Records the fence on its accounts, which shuts out every earlier holder, and only then reads them.
  /// Empty if a larger fence is recorded already.
  std::optional<Balances> fence_and_read(const Transfer& transfer, std::int64_t fence);

  /// Stores the transfer and the new balances, unless a larger fence has been recorded since.
  Outcome write(const Transfer& transfer, const Balances& balances, std::int64_t fence);

 private:
  std::optional<std::int64_t> fence_and_read(const std::string& account, std::int64_t fence);

  /// The first value of the first row, if there is a row. An empty parameter is NULL.
  std::optional<std::string> query(const char* statement, const std::vector<std::optional<std::string>>& parameters);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace ledger
