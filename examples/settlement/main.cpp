// Pays out a day's sales in PostgreSQL once, however many machines run the job, and whichever of them pause or crash.
// settle.py and settle.sh do the same.
//
//   redlock schema postgres | psql -f - -f schema.sql
//   REDLOCK_NODES=... example_settlement 2026-03-01

#include <libpq-fe.h>

#include <iostream>
#include <memory>
#include <redlock/redlock.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace std::literals;

// A connection to the database that the PG variables name. Closing it rolls back an open transaction.
class Database {
 public:
  // Returns the first value of the result, if there is one. Throws if the statement fails.
  std::string run(const char* statement, const std::vector<std::string>& arguments = {}) {
    std::vector<const char*> values;
    values.reserve(arguments.size());
    for (const std::string& argument : arguments) {
      values.push_back(argument.c_str());
    }
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(
        PQexecParams(connection_.get(), statement, static_cast<int>(values.size()), nullptr, values.data(), nullptr,
                     nullptr, 0),
        PQclear);
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
      throw std::runtime_error(PQerrorMessage(connection_.get()));
    }
    return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : "";
  }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{PQconnectdb(""), PQfinish};
};

void settle(const redlock::Client& client, Database& db, const std::string& day) {
  const auto lease = client.acquire("settlement", {.wait = 30s, .fenced = true});
  if (!lease) {
    throw std::runtime_error(lease.error().message());
  }
  db.run("BEGIN");
  db.run("SELECT redlock_enter('settlement', $1)", {std::to_string(lease->fence().value())});
  db.run("SELECT pay_out($1) WHERE redlock_once($2)", {day, "settlement:" + day});
  db.run("COMMIT");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    throw std::runtime_error("usage: example_settlement YYYY-MM-DD");
  }
  const auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  if (!client) {
    throw std::runtime_error(client.error().message());
  }
  Database db;
  // Two spellings of a day would be two keys.
  settle(*client, db, db.run("SELECT to_char($1::date, 'YYYY-MM-DD')", {argv[1]}));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
