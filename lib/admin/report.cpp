#include "admin/report.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "protocol/holders.hpp"
#include "protocol/node_set.hpp"
#include "protocol/tokens.hpp"

namespace redlock::admin {
namespace {

using core::Node;

// tickets.lua gives the forms of a ticket and its life.
Waiter waiter_in(const core::Entry& entry) {
  std::string_view life = entry.text;
  std::string_view ticket = core::take_field(life, ' ');
  Waiter waiter{.since = core::take_time<std::chrono::microseconds>(ticket).value_or(Waiter{}.since),
                .waited = entry.time};
  waiter.shared = ticket.starts_with('r');
  const LockKind single = entry.type == core::Entry::Type::permit_ticket ? LockKind::permit : LockKind::exclusive;
  waiter.kind = waiter.shared ? LockKind::shared : single;
  core::take_field(ticket, '*');
  waiter.count = core::number_in<std::size_t>(ticket).value_or(1);

  core::take_field(life, ' ');
  core::take_field(life, ' ');
  waiter.host = core::take_field(life, ':');
  waiter.pid = std::max<std::int64_t>(core::take_number(life, ' '), 0);
  waiter.callers = core::number_in<std::size_t>(core::take_field(life, ' ')).value_or(1);
  return waiter;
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

// Callers of several clients may arrive in the same microsecond, and even in the same process. So of waiters that look
// alike, there are as many as on the node with the most.
std::vector<Waiter> merge_waiters(const std::vector<NodeView>& views) {
  using Look = std::tuple<std::chrono::system_clock::time_point, LockKind, std::string_view, std::int64_t>;
  std::map<std::pair<Look, int>, const Waiter*> places;
  for (const NodeView& view : views) {
    std::map<Look, int> alike;
    for (const Waiter& waiter : view.waiters) {
      const Look look{waiter.since, waiter.kind, waiter.host, waiter.pid};
      const Waiter*& known = places[{look, alike[look]++}];
      known = known == nullptr || waiter.callers > known->callers ? &waiter : known;
    }
  }
  std::vector<Waiter> waiters;
  waiters.reserve(places.size());
  for (const auto& [place, waiter] : places) {
    waiters.push_back(*waiter);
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
  } else if (entry.type != Type::ticket && entry.type != Type::permit_ticket) {
    view.holders.push_back(core::holder_in(entry));
  } else if (Waiter waiter = waiter_in(entry); waiter.callers > 0) {
    // A ticket with no callers is that of one which its client's first ticket counts.
    view.waiters.push_back(std::move(waiter));
  }
}

NodeView view_of(const Answer& answer) {
  NodeView view{.status = answer.status, .problem = answer.problem()};
  if (view.problem.empty()) {
    // A reader that renews between two pages is on both.
    std::set<std::tuple<core::Entry::Type, int, std::string_view>> seen;
    for (const core::Entry& entry : answer.as<core::Page>()->entries) {
      if (seen.emplace(entry.type, entry.permit, entry.text).second) {
        add_to(view, entry);
      }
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
