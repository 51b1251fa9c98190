#include "text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <set>
#include <utility>

#include "readiness.hpp"
#include "verdict.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;
using Row = std::vector<std::string>;

// The last cell of a row may be long, and does not widen its column.
std::string table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      text += fmt::format("{:{}}  ", row[column], widths[column]);
    }
    text += row.back() + "\n";
  }
  return text;
}

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string process_text(const std::string& host, std::int64_t pid) {
  return fmt::format("{} (pid {})", escaped(host), pid);
}

std::string owner_text(const Holder& holder) {
  return holder.owner ? process_text(holder.owner->host, holder.owner->pid) : "another program";
}

std::string since_text(const Holder& holder) { return holder.owner ? time_text(holder.owner->since) : "-"; }

std::string kind_text(const Holder& holder) {
  return holder.kind == Holder::Kind::permit ? fmt::format("permit {}", holder.permit) : name_of(holder.kind);
}

std::string record_text(const Holder& holder) {
  return holder.record_only == 0 ? "" : fmt::format(" (only its record on {})", counted(holder.record_only, "node"));
}

std::string holder_text(const Holder& holder) { return owner_text(holder) + since_and_payload_text(holder); }

std::string held_text(const LockReport& report) {
  const Holder& first = report.holders.front();
  // A holder of several permits has an entry for each.
  std::set<std::string_view> others;
  for (const Holder& holder : report.holders) {
    if (holder.nodes >= report.quorum && holder.token != first.token) {
      others.insert(holder.token);
    }
  }
  return cli::held_text(first, others.size());
}

std::string wish_text(const Waiter& waiter) {
  if (waiter.kind == LockKind::permit) {
    return counted(waiter.count, "permit");
  }
  return waiter.count > 1 ? fmt::format("{} names", waiter.count) : name_of(waiter.kind);
}

std::string table_of_waiters(const std::vector<Waiter>& waiters) {
  std::vector<Row> rows{{"WAITER", "KIND", "SINCE", "WAITED", "CALLERS"}};
  for (const Waiter& waiter : waiters) {
    rows.push_back({waiter.pid == 0 ? "an earlier release" : process_text(waiter.host, waiter.pid), wish_text(waiter),
                    time_text(waiter.since), duration_text(waiter.waited), std::to_string(waiter.callers)});
  }
  return table(rows);
}

// The last cell of each row is a payload. That column is left out if no holder has one.
std::string table_of_holders(std::vector<Row> rows) {
  const bool has_payloads =
      std::any_of(rows.begin() + 1, rows.end(), [](const Row& row) { return !row.back().empty(); });
  for (Row& row : rows) {
    if (has_payloads) {
      row.back() = row.back().empty() ? "-" : escaped(row.back());
    } else {
      row.pop_back();
    }
  }
  return table(rows);
}

std::string view_text(const NodeView& node) {
  if (!node.problem.empty()) {
    return node.problem;
  }
  std::string text = node.has_data ? "a key with no expiry" : "nothing";
  if (node.holders.size() == 1) {
    const Holder& holder = node.holders.front();
    text = fmt::format("{}{} {}, {} left", holder.record_only > 0 ? "only the record of " : "", kind_text(holder),
                       escaped(holder.token), duration_text(holder.time_left));
  } else if (!node.holders.empty()) {
    text = counted(node.holders.size(), "holder");
  }
  return node.waiters.empty() ? text : text + "; " + counted(node.waiters.size(), "waiter");
}

std::string milliseconds_text(std::optional<std::chrono::microseconds> span, bool with_sign) {
  if (!span) {
    return "-";
  }
  const double count = std::chrono::duration<double, std::milli>(*span).count();
  return fmt::format("{}{:.1f}ms", with_sign && count >= 0 ? "+" : "", count);
}

std::string coverage_text(const Diagnosis& diagnosis) {
  std::string text;
  for (const std::string& what : diagnosis.checked) {
    text += "Checked: " + what + ".\n";
  }
  for (const std::string& what : diagnosis.unchecked) {
    text += "Not checked: " + what + ".\n";
  }
  return text +
         "No check can show nodes that share a machine, an address that can move to another server, or the settings "
         "of clients that leave no note.\n";
}

std::string conclusion(const Diagnosis& diagnosis) {
  const std::string votes = fmt::format("{} of {} nodes can vote, and it takes {}", diagnosis.usable,
                                        diagnosis.nodes.size(), diagnosis.quorum);
  if (diagnosis.usable < diagnosis.quorum) {
    return fmt::format("Locking is impossible: {}.\n", votes);
  }
  const Verdict verdict = verdict_of(diagnosis);
  const char* const safe = diagnosis.unchecked.empty() ? "is safe" : "is safe as far as it could be checked";
  const char* const if_safe = verdict == Verdict::safe ? safe : "works, but a node is misconfigured";
  return fmt::format("Locking {}. {}: {} more may fail.\n", verdict == Verdict::unsafe ? "is UNSAFE" : if_safe, votes,
                     diagnosis.usable - diagnosis.quorum);
}

}  // namespace

std::string escaped(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  const bool plain = !text.empty() && quoted.size() == text.size() + 2 && text.find(' ') == std::string_view::npos;
  return plain ? std::string(text) : quoted;
}

// No character takes more columns than it has bytes, and only a cut within one would spoil it.
std::string cut_to(std::string_view line, std::size_t columns) {
  const auto is_continuation = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; };
  while (columns > 0 && columns < line.size() && is_continuation(line[columns])) {
    --columns;
  }
  return std::string(line.substr(0, columns));
}

std::string duration_text(std::chrono::milliseconds span) {
  const double seconds = std::chrono::duration<double>(span).count();
  if (span < 1s) {
    return fmt::format("{}ms", span.count());
  }
  return span < 10min ? fmt::format("{:.1f}s", seconds) : fmt::format("{:.1f}m", seconds / 60);
}

std::string time_text(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &fields))};
}

const char* name_of(Holder::Kind kind) {
  return std::array{"exclusive", "shared", "permit"}.at(static_cast<std::size_t>(kind));
}

const char* name_of(Finding::Severity severity) {
  return std::array{"warning", "misconfigured", "unsafe"}.at(static_cast<std::size_t>(severity));
}

std::string summary_text(const LockReport& report) {
  switch (report.state) {
    case LockState::held:
      return held_text(report);
    case LockState::free:
      return "free";
    case LockState::partial:
      return "partly taken: no token is on a quorum of the nodes that answered, and no quorum is vacant";
    case LockState::data:
      return "a key with no expiry, which is never touched. It is probably data: then lock another name, or set a key "
             "prefix. If it is another library's lock, only that library can release it";
    default:
      return "unknown: too few nodes can vote, and `redlock doctor` says why";
  }
}

std::string since_and_payload_text(const Holder& holder) {
  return (holder.owner ? " since " + since_text(holder) : "") +
         (holder.payload.empty() ? "" : " (payload " + escaped(holder.payload) + ")");
}

std::string held_text(const Holder& holder, std::size_t others) {
  return fmt::format("held{} by {}{}, with {} left unless it is renewed{}",
                     holder.kind == Holder::Kind::exclusive ? "" : fmt::format(" ({})", name_of(holder.kind)),
                     holder_text(holder), others == 0 ? "" : fmt::format(" and {} more", others),
                     duration_text(holder.time_left), record_text(holder));
}

std::string nodes_text(const Stats& stats) {
  std::optional<std::chrono::microseconds> slowest;
  std::string others;
  for (const NodeStatus& node : stats.nodes) {
    if (node.state == NodeState::voting) {
      slowest = std::max(slowest.value_or(node.latency), node.latency);
    } else {
      others += fmt::format(" {} is {}.", node.node, to_string(node.state));
    }
  }
  return fmt::format("Nodes: {} of {} vote, and it takes {}.{}{}\n", count_in(stats, NodeState::voting),
                     stats.nodes.size(), quorum_of(stats), others,
                     slowest ? " The slowest answers in " + milliseconds_text(slowest, false) + "." : "");
}

std::string top_text(const std::vector<Contention>& names, const Stats& stats) {
  std::vector<Row> rows{{"WAITERS", "LONGEST WAIT", "HELD FOR", "HOLDER", "NAME"}};
  for (const Contention& each : names) {
    const std::string others = each.holders > 1 ? fmt::format(" and {} more", each.holders - 1) : "";
    rows.push_back({std::to_string(each.callers), duration_text(each.longest_wait),
                    each.held_for ? duration_text(*each.held_for) : "-",
                    each.holder ? owner_text(*each.holder) + others : "-",
                    escaped(each.name) + (each.is_semaphore ? " (semaphore)" : "")});
  }
  return nodes_text(stats) + "\n" + (names.empty() ? "Nobody is waiting.\n" : table(rows));
}

std::string change_text(const LockReport& report, std::chrono::system_clock::time_point time) {
  std::vector<std::string> holders;
  holders.reserve(report.holders.size());
  for (const Holder& holder : report.holders) {
    holders.push_back(holder_text(holder) + (holder.kind == Holder::Kind::exclusive ? "" : ", " + kind_text(holder)));
  }
  return fmt::format("{} {} is {}.\n", time_text(time), escaped(report.name),
                     holders.empty() ? summary_text(report) : fmt::format("held by {}", fmt::join(holders, "; ")));
}

std::string to_text(const LockReport& report) {
  std::string text = fmt::format("{} is {}.\n", escaped(report.name), summary_text(report));
  if (!report.holders.empty()) {
    std::vector<Row> rows{{"HOLDER", "KIND", "SINCE", "LEFT", "NODES", "TOKEN", "PAYLOAD"}};
    for (const Holder& holder : report.holders) {
      rows.push_back({owner_text(holder) + record_text(holder), kind_text(holder), since_text(holder),
                      duration_text(holder.time_left), fmt::format("{}/{}", holder.nodes, report.nodes.size()),
                      escaped(holder.token), holder.payload});
    }
    text += "\n" + table_of_holders(rows);
  }
  if (!report.waiters.empty()) {
    text += "\n" + table_of_waiters(report.waiters);
  }
  std::vector<Row> rows{{"NODE", "STATE", "HAS"}};
  for (const NodeView& node : report.nodes) {
    rows.push_back({node.status.node, to_string(node.status.state), view_text(node)});
  }
  return text + "\n" + table(rows);
}

std::string to_text(const std::vector<LockReport>& reports) {
  std::vector<Row> rows{{"NAME", "STATE", "KIND", "SINCE", "LEFT", "NODES", "HOLDER", "PAYLOAD"}};
  for (const LockReport& report : reports) {
    for (const Holder& holder : report.holders) {
      const bool left_over = report.state == LockState::held && holder.nodes < report.quorum;
      rows.push_back({escaped(report.name), to_string(left_over ? LockState::partial : report.state), kind_text(holder),
                      since_text(holder), duration_text(holder.time_left), std::to_string(holder.nodes),
                      owner_text(holder) + record_text(holder), holder.payload});
    }
  }
  return reports.empty() ? "" : table_of_holders(std::move(rows));
}

std::string to_text(const Diagnosis& diagnosis) {
  std::vector<Row> rows{{"NODE", "STATE", "LATENCY", "CLOCK", "ROLE", "EVICTION", "PERSISTENCE"}};
  std::string findings;
  const auto known = [](const std::string& text) { return text.empty() ? "-" : text; };
  for (const NodeDiagnosis& node : diagnosis.nodes) {
    rows.push_back({node.status.node, to_string(node.status.state), milliseconds_text(node.latency, false),
                    milliseconds_text(node.clock_offset, true), known(node.role), known(node.eviction),
                    known(node.persistence)});
    for (const Finding& finding : node.findings) {
      findings += fmt::format("{}: {}: {}.\n", name_of(finding.severity), node.status.node, finding.message);
    }
  }
  for (const Finding& finding : diagnosis.findings) {
    findings += fmt::format("{}: {}.\n", name_of(finding.severity), finding.message);
  }
  return table(rows) + "\n" + findings + (findings.empty() ? "" : "\n") + coverage_text(diagnosis) + "\n" +
         conclusion(diagnosis);
}

}  // namespace redlock::cli
