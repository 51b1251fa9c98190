#include "c/structs.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <type_traits>

namespace redlock::c {
namespace {

using Allocator = std::pmr::polymorphic_allocator<>;

// Each C enum lists its values in the order of the matching C++ enum, so a cast converts between them.
static_assert(REDLOCK_CLOSED == static_cast<int>(Errc::closed));
static_assert(REDLOCK_KIND_PERMIT == static_cast<int>(LockKind::permit));
static_assert(REDLOCK_EVENT_DETACHED == static_cast<int>(Event::Kind::detached));
static_assert(REDLOCK_NODE_MISCONFIGURED == static_cast<int>(NodeState::misconfigured));
static_assert(REDLOCK_STATE_UNKNOWN == static_cast<int>(LockState::unknown));
static_assert(REDLOCK_SEVERITY_UNSAFE == static_cast<int>(Finding::Severity::unsafe));

std::int64_t microseconds_at(std::chrono::system_clock::time_point time) {
  return std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch()).count();
}

template <class Cause>
std::uint64_t total(const std::map<Cause, std::uint64_t>& counts) {
  std::uint64_t sum = 0;
  for (const auto& [cause, count] : counts) {
    sum += count;
  }
  return sum;
}

}  // namespace

template <class T>
const T* Structs::keep(const T& value) {
  return Allocator(&memory_).new_object<T>(value);
}

template <class T, class Convert>
auto Structs::array(const std::vector<T>& values, Convert convert) {
  auto* const items = Allocator(&memory_).allocate_object<std::decay_t<decltype(convert(values[0]))>>(values.size());
  std::ranges::transform(values, items, convert);
  return items;
}

template <class T>
auto Structs::pointers(const std::vector<T>& values) {
  return array(values, [this](const T& value) { return this->keep(this->from(value)); });
}

const redlock_bytes* Structs::strings(const std::vector<std::string>& values) {
  return array(values, [this](const std::string& value) { return from(value); });
}

redlock_bytes Structs::from(const std::string& bytes) {
  char* const copy = Allocator(&memory_).allocate_object<char>(bytes.size() + 1);
  std::copy_n(bytes.c_str(), bytes.size() + 1, copy);
  return {copy, bytes.size()};
}

redlock_node_answer Structs::from(const NodeAnswer& answer) { return {text(answer.node), text(answer.answer)}; }

redlock_error Structs::from(const Error& error) {
  const std::optional<Holder> holder = error.holder();
  return {.code = static_cast<redlock_code>(error.code()),
          .message = text(error.message()),
          .retry_after_ms = error.retry_after().value_or(std::chrono::milliseconds(-1)).count(),
          .nodes = pointers(error.nodes()),
          .node_count = error.nodes().size(),
          .holder = holder ? keep(from(*holder)) : nullptr};
}

redlock_event Structs::from(const Event& event) {
  return {.kind = static_cast<redlock_event_kind>(event.kind),
          .name = from(event.name),
          .duration_us = event.duration.count(),
          .error = event.error ? keep(from(*event.error)) : nullptr,
          .loss = event.loss ? to_string(*event.loss) : nullptr,
          .time_us = microseconds_at(event.time),
          .lock_kind = static_cast<redlock_kind>(event.lock_kind.value_or(LockKind::exclusive)),
          .names = strings(event.names),
          .name_count = event.names.size(),
          .context = from(event.context),
          .token = from(event.token),
          .fence = event.fence.value_or(0),
          .permits = array(event.permits, std::identity()),
          .permit_count = event.permits.size(),
          .previous_token = from(event.previous_token)};
}

redlock_leader Structs::from(const Leader& leader) {
  return {.token = from(leader.token), .host = from(leader.host), .pid = leader.pid, .payload = from(leader.payload)};
}

redlock_owners Structs::from(const Owners& owners) {
  const auto convert = [this](const std::optional<Owner>& owner) { return owner ? keep(from(*owner)) : nullptr; };
  return {.owners = array(owners, convert), .count = owners.size()};
}

redlock_node_status Structs::from(const NodeStatus& status) {
  return {.node = text(status.node),
          .state = static_cast<redlock_node_state>(status.state),
          .reason = text(status.reason),
          .guard_left_ms = status.guard_left.count(),
          .latency_us = status.latency.count()};
}

redlock_stats Structs::from(const Stats& stats) {
  return {.acquired = stats.acquired,
          .acquire_failures = total(stats.acquire_failures),
          .contended = stats.contended,
          .renewals = stats.renewals,
          .renewal_failures = stats.renewal_failures,
          .losses = total(stats.losses),
          .released = stats.released,
          .release_failures = total(stats.release_failures),
          .dropped_events = stats.dropped_events,
          .held = stats.held,
          .waiting = stats.waiting,
          .blocked_by_record = stats.blocked_by_record,
          .disagreements = stats.disagreements,
          .nodes = pointers(stats.nodes),
          .node_count = stats.nodes.size()};
}

redlock_holder Structs::from(const Holder& holder) {
  const Holder::Owner owner = holder.owner.value_or(Holder::Owner{});
  return {.kind = static_cast<redlock_kind>(holder.kind),
          .permit = holder.permit,
          .token = from(holder.token),
          .host = from(owner.host),
          .pid = owner.pid,
          .since_us = microseconds_at(owner.since),
          .time_left_ms = holder.time_left.count(),
          .nodes = holder.nodes,
          .record_only = holder.record_only,
          .payload = from(holder.payload)};
}

redlock_waiter Structs::from(const Waiter& waiter) {
  return {.shared = waiter.shared,
          .since_us = microseconds_at(waiter.since),
          .kind = static_cast<redlock_kind>(waiter.kind),
          .count = waiter.count,
          .waited_ms = waiter.waited.count(),
          .callers = waiter.callers,
          .host = from(waiter.host),
          .pid = waiter.pid};
}

redlock_node_view Structs::from(const NodeView& view) {
  return {.status = keep(from(view.status)),
          .problem = text(view.problem),
          .has_data = view.has_data,
          .holders = pointers(view.holders),
          .holder_count = view.holders.size(),
          .waiters = pointers(view.waiters),
          .waiter_count = view.waiters.size()};
}

redlock_report Structs::from(const LockReport& report) {
  return {.name = from(report.name),
          .state = static_cast<redlock_lock_state>(report.state),
          .quorum = report.quorum,
          .holders = pointers(report.holders),
          .holder_count = report.holders.size(),
          .waiters = pointers(report.waiters),
          .waiter_count = report.waiters.size(),
          .nodes = pointers(report.nodes),
          .node_count = report.nodes.size()};
}

redlock_listing Structs::from(const std::vector<LockReport>& reports) { return {pointers(reports), reports.size()}; }

redlock_finding Structs::from(const Finding& finding) {
  return {static_cast<redlock_severity>(finding.severity), text(finding.message)};
}

redlock_node_diagnosis Structs::from(const NodeDiagnosis& diagnosis) {
  const auto if_known = [this](std::optional<std::chrono::microseconds> span) {
    return span ? keep<std::int64_t>(span->count()) : nullptr;
  };
  return {.status = keep(from(diagnosis.status)),
          .usable = diagnosis.usable,
          .latency_us = if_known(diagnosis.latency),
          .clock_offset_us = if_known(diagnosis.clock_offset),
          .role = text(diagnosis.role),
          .eviction = text(diagnosis.eviction),
          .persistence = text(diagnosis.persistence),
          .findings = pointers(diagnosis.findings),
          .finding_count = diagnosis.findings.size()};
}

redlock_diagnosis Structs::from(const Diagnosis& diagnosis) {
  return {.quorum = diagnosis.quorum,
          .usable = diagnosis.usable,
          .nodes = pointers(diagnosis.nodes),
          .node_count = diagnosis.nodes.size(),
          .findings = pointers(diagnosis.findings),
          .finding_count = diagnosis.findings.size(),
          .checked = strings(diagnosis.checked),
          .checked_count = diagnosis.checked.size(),
          .unchecked = strings(diagnosis.unchecked),
          .unchecked_count = diagnosis.unchecked.size()};
}

}  // namespace redlock::c
