#include "admin/report.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "protocol/node_set.hpp"

namespace redlock::admin {
namespace {

using core::Node;
using Time = std::chrono::system_clock::time_point;

// The bound, in the year 2223, is within what the clock's type holds.
template <class Unit>
std::optional<Time> take_time(std::string_view& text) {
  const Unit time(core::take_number(text, ':'));
  return time.count() >= 0 && time <= std::chrono::seconds(8'000'000'000) ? std::optional<Time>(time) : std::nullopt;
}

// Nothing for another library's token.
std::optional<Holder::Owner> owner_of(std::string_view token) {
  const std::string_view random = core::take_field(token, ':');
  const std::string_view host = core::take_field(token, ':');
  const std::int64_t pid = core::take_number(token, ':');
  const std::optional<Time> since = take_time<std::chrono::milliseconds>(token);
  if (random.size() != 32 || pid < 0 || !since || !token.empty()) {
    return std::nullopt;
  }
  return Holder::Owner{.host = std::string(host), .pid = pid, .since = *since};
}

std::vector<Holder> merge_holders(const std::vector<NodeView>& views, core::Quorum quorum) {
  // The copies are kept by node, since SCAN can return a key twice.
  std::map<std::tuple<Holder::Kind, int, std::string_view>, std::map<Node, const Holder*>> copies;
  for (Node node = 0; node < views.size(); ++node) {
    for (const Holder& holder : views[node].holders) {
      copies[{holder.kind, holder.permit, holder.token}][node] = &holder;
    }
  }
  std::vector<Holder> holders;
  for (const auto& [identity, on_nodes] : copies) {
    std::vector<std::chrono::milliseconds> times;
    std::size_t record_only = 0;
    const Holder* fullest = on_nodes.begin()->second;
    for (const auto& [node, copy] : on_nodes) {
      record_only += copy->record_only;
      fullest = copy->payload.size() > fullest->payload.size() ? copy : fullest;
      times.push_back(copy->time_left);
    }
    std::ranges::sort(times, std::greater{});
    Holder& holder = holders.emplace_back(*fullest);
    holder.nodes = times.size();
    holder.record_only = record_only;
    // A lock lasts as long as a quorum has it.
    holder.time_left = times[quorum.is_met_by(times.size()) ? quorum.size() - 1 : 0];
  }
  std::ranges::sort(holders, [](const Holder& a, const Holder& b) {
    return std::tie(b.nodes, a.kind, a.permit, a.token) < std::tie(a.nodes, b.kind, b.permit, b.token);
  });
  return holders;
}

std::vector<Waiter> merge_waiters(const std::vector<NodeView>& views) {
  std::set<std::pair<Time, bool>> places;
  for (const NodeView& view : views) {
    for (const Waiter& waiter : view.waiters) {
      places.emplace(waiter.since, waiter.shared);
    }
  }
  std::vector<Waiter> waiters;
  waiters.reserve(places.size());
  for (const auto& [since, shared] : places) {
    waiters.push_back({.shared = shared, .since = since});
  }
  return waiters;
}

LockState judge(const LockReport& report, const std::vector<NodeView>& views, core::Quorum quorum) {
  const auto is_quorum = [&](auto condition) {
    return quorum.is_met_by(static_cast<std::size_t>(std::ranges::count_if(views, condition)));
  };
  // A guarded node may have forgotten the lock, so its lack of a key says nothing.
  const auto counts = [](const NodeView& view) {
    return view.problem.empty() && view.status.state == NodeState::voting;
  };
  if (!report.holders.empty() && quorum.is_met_by(report.holders.front().nodes)) {
    return LockState::held;
  }
  if (!is_quorum([](const NodeView& view) { return !view.has_data; })) {
    return LockState::data;
  }
  if (is_quorum([&](const NodeView& view) { return counts(view) && view.holders.empty() && !view.has_data; })) {
    return LockState::free;
  }
  return is_quorum(counts) ? LockState::partial : LockState::unknown;
}

}  // namespace

void add_to(NodeView& view, const core::Entry& entry) {
  using Type = core::Entry::Type;
  if (entry.type == Type::data) {
    view.has_data = true;
  } else if (std::string_view ticket = entry.text; entry.type == Type::ticket) {
    const Time since = take_time<std::chrono::microseconds>(ticket).value_or(Time());
    view.waiters.push_back({.shared = ticket.starts_with('r'), .since = since});
  } else {
    const Holder::Kind single = entry.type == Type::permit ? Holder::Kind::permit : Holder::Kind::exclusive;
    view.holders.push_back({.kind = entry.type == Type::reader ? Holder::Kind::shared : single,
                            .permit = entry.permit,
                            .token = entry.text,
                            .owner = owner_of(entry.text),
                            .time_left = entry.time_left,
                            .nodes = 1,
                            .record_only = entry.record_only ? 1U : 0U,
                            .payload = entry.payload});
  }
}

NodeView view_of(const Answer& answer) {
  NodeView view{.status = answer.status, .problem = answer.problem()};
  if (view.problem.empty()) {
    for (const core::Entry& entry : answer.as<core::Page>()->entries) {
      add_to(view, entry);
    }
  }
  return view;
}

LockReport report_on(std::string name, const std::vector<NodeView>& views, core::Quorum quorum) {
  LockReport report{.name = std::move(name),
                    .quorum = quorum.size(),
                    .holders = merge_holders(views, quorum),
                    .waiters = merge_waiters(views)};
  report.state = judge(report, views, quorum);
  return report;
}

}  // namespace redlock::admin
