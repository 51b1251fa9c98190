// PostgreSQL's advisory locks through libpq: a session for each caller, and prepared statements.

#include <libpq-fe.h>

#include <stdexcept>

#include "adapters/adapter.hpp"

namespace redlock::bench {
namespace {

using Reply = std::unique_ptr<PGresult, decltype(&PQclear)>;

class AdvisoryLock final : public Lock {
 public:
  AdvisoryLock(const std::string& server, const std::string& name)
      : connection_(PQconnectdb(("postgresql://postgres@" + server + "/postgres?sslmode=disable").c_str()), PQfinish) {
    const std::string key = std::to_string(std::hash<std::string>{}(name) / 2);
    for (const std::string function : {"pg_advisory_lock", "pg_try_advisory_lock", "pg_advisory_unlock"}) {
      const std::string query = std::string("SELECT ").append(function).append("(").append(key).append(")");
      checked(PQprepare(connection_.get(), function.c_str(), query.c_str(), 0, nullptr));
    }
  }

  bool acquire() override { return call("pg_advisory_lock").empty(); }
  bool try_acquire() override { return call("pg_try_advisory_lock") == "t"; }
  bool release() override { return call("pg_advisory_unlock") == "t"; }

 private:
  Reply checked(PGresult* result) const {
    Reply reply(result, PQclear);
    if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK) {
      throw std::runtime_error(PQerrorMessage(connection_.get()));
    }
    return reply;
  }

  std::string call(const char* function) const {
    const Reply reply = checked(PQexecPrepared(connection_.get(), function, 0, nullptr, nullptr, nullptr, 0));
    return PQgetvalue(reply.get(), 0, 0);
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

void run(const Job& job) {
  run_threads(job, [&](const std::string& name) { return std::make_unique<AdvisoryLock>(job.servers.at(0), name); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
