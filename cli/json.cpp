#include "json.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "text.hpp"
#include "verdict.hpp"

namespace redlock::cli {
namespace {

using Json = nlohmann::ordered_json;

template <class Item>
Json array_of(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json array = Json::array();
  for (const Item& item : items) {
    array.push_back(convert(item));
  }
  return array;
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json or_null(std::optional<std::chrono::microseconds> span) { return span ? Json(span->count()) : Json(); }

std::string hex_of(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) {
    hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  return hex;
}

Json holder_json(const Holder& holder) {
  Json owner;
  if (holder.owner) {
    owner = {{"host", holder.owner->host}, {"pid", holder.owner->pid}, {"since", time_text(holder.owner->since)}};
  }
  return {{"kind", name_of(holder.kind)},
          {"permit", holder.kind == Holder::Kind::permit ? Json(holder.permit) : Json()},
          {"token", holder.token},
          {"owner", owner},
          {"time_left_ms", holder.time_left.count()},
          {"nodes", holder.nodes},
          {"record_only", holder.record_only},
          {"payload", or_null(holder.payload)},
          {"payload_hex", or_null(hex_of(holder.payload))}};
}

Json waiter_json(const Waiter& waiter) {
  return {{"shared", waiter.shared},
          {"since", time_text(waiter.since)},
          {"kind", name_of(waiter.kind)},
          {"count", waiter.count},
          {"waited_ms", waiter.waited.count()},
          {"callers", waiter.callers},
          {"host", or_null(waiter.host)},
          {"pid", waiter.pid == 0 ? Json() : Json(waiter.pid)}};
}

Json contention_json(const Contention& each) {
  return {{"name", each.name},
          {"semaphore", each.is_semaphore},
          {"waiters", each.callers},
          {"longest_wait_ms", each.longest_wait.count()},
          {"holder", each.holder ? holder_json(*each.holder) : Json()},
          {"holders", each.holders == 0 ? Json() : Json(each.holders)},
          {"held_for_ms", each.held_for ? Json(each.held_for->count()) : Json()}};
}

Json status_json(const NodeStatus& status) {
  return {{"node", status.node}, {"state", to_string(status.state)}, {"latency_us", status.latency.count()}};
}

Json view_json(const NodeView& node) {
  return {{"node", node.status.node},
          {"state", to_string(node.status.state)},
          {"problem", or_null(node.problem)},
          {"has_data", node.has_data},
          {"holders", array_of(node.holders, holder_json)},
          {"waiters", array_of(node.waiters, waiter_json)}};
}

Json lock_json(const LockReport& report) {
  return {{"name", report.name},
          {"state", to_string(report.state)},
          {"quorum", report.quorum},
          {"holders", array_of(report.holders, holder_json)}};
}

Json finding_json(const Finding& finding) {
  return {{"severity", name_of(finding.severity)}, {"message", finding.message}};
}

Json node_json(const NodeDiagnosis& node) {
  return {{"node", node.status.node},
          {"state", to_string(node.status.state)},
          {"usable", node.usable},
          {"guard_left_ms", node.status.guard_left.count()},
          {"latency_us", or_null(node.latency)},
          {"clock_offset_us", or_null(node.clock_offset)},
          {"role", or_null(node.role)},
          {"eviction", or_null(node.eviction)},
          {"persistence", or_null(node.persistence)},
          {"findings", array_of(node.findings, finding_json)}};
}

// The output is ASCII, so that it is safe on a terminal too. A byte that is not UTF-8 becomes U+FFFD.
std::string dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string to_json(const LockReport& report) {
  Json json = lock_json(report);
  json["waiters"] = array_of(report.waiters, waiter_json);
  json["nodes"] = array_of(report.nodes, view_json);
  return dump(json);
}

std::string to_json(const std::vector<LockReport>& reports) { return dump(array_of(reports, lock_json)); }

std::string to_json(const Diagnosis& diagnosis) {
  constexpr std::array verdicts{"safe", "no_quorum", "unsafe", "misconfigured"};
  return dump({{"verdict", verdicts.at(static_cast<std::size_t>(verdict_of(diagnosis)))},
               {"quorum", diagnosis.quorum},
               {"usable", diagnosis.usable},
               {"may_fail", diagnosis.usable - std::min(diagnosis.usable, diagnosis.quorum)},
               {"nodes", array_of(diagnosis.nodes, node_json)},
               {"findings", array_of(diagnosis.findings, finding_json)},
               {"checked", diagnosis.checked},
               {"unchecked", diagnosis.unchecked}});
}

std::string top_json(const std::vector<Contention>& names, const Stats& stats) {
  return dump({{"nodes", array_of(stats.nodes, status_json)}, {"names", array_of(names, contention_json)}});
}

std::string change_json(const LockReport& report, std::chrono::system_clock::time_point time) {
  constexpr int on_one_line = -1;
  Json json{{"time", time_text(time)}};
  json.update(lock_json(report));
  return dump(json, on_one_line);
}

std::string handle_json(const std::string& name, const std::string& handle, std::optional<std::int64_t> fence) {
  return dump({{"name", name}, {"handle", handle}, {"fence", fence ? Json(*fence) : Json()}});
}

std::string renewal_json(std::chrono::milliseconds validity) { return dump({{"time_left_ms", validity.count()}}); }

std::string release_json(const std::string& name) { return dump({{"name", name}, {"released", true}}); }

std::string raise_json(std::int64_t fence) { return dump({{"fences_above", fence}}); }

}  // namespace redlock::cli
