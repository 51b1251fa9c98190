#include "database.hpp"

#include <libpq-fe.h>

#include <iomanip>
#include <sstream>
#include <string_view>

namespace ledger {

Database::Database() : connection_(PQconnectdb(""), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    throw std::runtime_error(PQerrorMessage(connection_.get()));
  }
}

std::optional<std::string> Database::query(const char* statement,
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

  if (const auto status = PQresultStatus(result.get()); status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK) {
    return PQntuples(result.get()) > 0 ? std::optional(std::string(PQgetvalue(result.get(), 0, 0))) : std::nullopt;
  }
  const char* const code = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
  if (code != nullptr && std::string_view(code) == "RL001") {
    throw StaleFence(PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY));
  }
  if (PQstatus(connection_.get()) != CONNECTION_OK) {
    throw Disconnected(PQerrorMessage(connection_.get()));
  }
  throw std::runtime_error(PQerrorMessage(connection_.get()));
}

std::string array_of(const std::vector<std::string>& texts) {
  std::ostringstream list;
  for (const std::string& text : texts) {
    list << ',' << std::quoted(text);
  }
  return '{' + list.str().erase(0, 1) + '}';
}

}  // namespace ledger
