#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

struct pg_conn;

namespace ledger {

/// The kit refused the fence, since a later holder has entered.
struct StaleFence : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The session has ended, as it does when a holder pauses inside its transaction. A commit under way may have happened.
struct Disconnected : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A connection to PostgreSQL, for one thread. Other errors than the two above throw `std::runtime_error`.
class Database {
 public:
  /// Connects to where libpq's variables point: PGHOST, PGUSER, PGDATABASE and the rest.
  Database();

  /// The first value of the first row, if there is a row. An empty parameter is NULL.
  std::optional<std::string> query(const char* statement,
                                   const std::vector<std::optional<std::string>>& parameters = {});

 private:
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

/// The parameter for a `text[]`.
std::string array_of(const std::vector<std::string>& texts);

}  // namespace ledger
