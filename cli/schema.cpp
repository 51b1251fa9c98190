#include "schema.hpp"

#include <CLI/StringTools.hpp>
#include <string>

#include "kit_files.hpp"

namespace redlock::cli {

std::optional<std::string_view> schema_for(std::string_view database) {
  const std::string name = CLI::detail::to_lower(CLI::detail::trim_copy(std::string(database)));
  if (name == "postgres" || name == "postgresql") {
    return kit::postgres;
  }
  if (name == "mysql" || name == "mariadb") {
    return kit::mysql;
  }
  return name == "redis" || name == "valkey" ? std::optional(kit::redis) : std::nullopt;
}

}  // namespace redlock::cli
