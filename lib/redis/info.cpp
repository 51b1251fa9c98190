#include "redis/info.hpp"

#include <utility>

#include "base/text.hpp"

namespace redlock::redis {

using core::number_in;
using core::printable;

std::string_view info_field(std::string_view info, std::string_view name) {
  for (std::size_t at = info.find(name); at != std::string_view::npos; at = info.find(name, at + 1)) {
    const std::string_view rest = info.substr(at + name.size());
    if ((at == 0 || info[at - 1] == '\n') && rest.starts_with(':')) {
      return rest.substr(1, rest.find_first_of("\r\n") - 1);
    }
  }
  return {};
}

std::optional<core::ServerInfo> parse_info(std::string_view info) {
  const std::string_view run_id = info_field(info, "run_id");
  const std::string_view role = info_field(info, "role");
  const auto uptime = number_in(info_field(info, "uptime_in_seconds"));
  if (run_id.empty() || role.empty() || !uptime) {
    return std::nullopt;
  }
  const std::string_view policy = info_field(info, "maxmemory_policy");
  const bool evicts = info_field(info, "maxmemory") != "0" && policy != "noeviction";
  return core::ServerInfo{.run_id = std::string(run_id),
                          .uptime_seconds = *uptime,
                          .replica = role != "master",
                          .cluster = info_field(info, "cluster_enabled") == "1",
                          .eviction_policy = evicts ? printable(policy) : "",
                          .replicas = number_in(info_field(info, "connected_slaves")).value_or(0)};
}

core::RiskyCalls parse_risky_calls(std::string_view counters) {
  const auto calls_of = [counters](std::string_view name) {
    std::string_view line = info_field(counters, name);
    core::take_field(line, '=');
    return std::clamp<std::int64_t>(core::take_number(line, ','), 0, std::int64_t{1} << 53);
  };
  return {.flushes = calls_of("cmdstat_flushall") + calls_of("cmdstat_flushdb"),
          .swaps = calls_of("cmdstat_swapdb"),
          .role_changes = calls_of("cmdstat_replicaof") + calls_of("cmdstat_slaveof")};
}

std::optional<core::Fault> find_wrong_kind(std::string_view info) {
  using core::Trouble;
  if (info_field(info, "redis_mode") == "sentinel" || info_field(info, "server_mode") == "sentinel") {
    return fault_of(Trouble::sentinel);
  }
  if (!parse_info(info)) {
    return fault_of(Trouble::proxy);
  }
  const std::string_view version = info_field(info, "redis_version");
  std::string_view numbers = version;
  const std::int64_t major = core::take_number(numbers, '.');
  if (major >= 0 && std::pair(major, core::take_number(numbers, '.')) < std::pair<std::int64_t, std::int64_t>(6, 2)) {
    return fault_of(Trouble::too_old, version);
  }
  return std::nullopt;
}

// A score can be anything, infinity too, and some servers print a round one with an exponent.
std::int64_t parse_score(const Value& score) {
  const double number = number_in<double>(score.text).value_or(0);
  return number > 0 ? static_cast<std::int64_t>(std::min(number, 0x1p53)) : 0;
}

std::optional<core::NodeTime> parse_time(const Value& reply) {
  constexpr std::int64_t million = 1'000'000;
  const std::vector<Value>& fields = reply.elements;
  if (fields.size() != 2) {
    return std::nullopt;
  }
  const std::int64_t seconds = number_in(fields[0].text).value_or(-1);
  const std::int64_t micros = number_in(fields[1].text).value_or(-1);
  // The bound, in the year 2223, keeps every fence below 2^53.
  if (seconds < 0 || seconds > 8'000 * million || micros < 0 || micros >= million) {
    return std::nullopt;
  }
  return (seconds * million) + micros;
}

}  // namespace redlock::redis
