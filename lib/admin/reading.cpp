#include "admin/reading.hpp"

#include <algorithm>
#include <utility>

#include "admin/report.hpp"

namespace redlock::admin {

Reading::Reading(std::string name, const std::vector<Answer>& answers, core::Quorum quorum) {
  std::vector<NodeView> views;
  std::size_t silent = 0;
  for (const Answer& answer : answers) {
    // The answer of a node that does not vote is ignored. A guarded one, for example, may have forgotten the holder.
    const bool votes = answer.status.state == NodeState::voting;
    const NodeView& view = views.emplace_back(
        votes ? view_of(answer) : NodeView{.status = answer.status, .problem = answer.status.reason});
    silent += votes && view.problem.empty() ? 0U : 1U;
  }
  report = report_on(std::move(name), views, quorum);
  report.nodes = std::move(views);
  is_final = !quorum.is_ruled_out_by(silent) && std::ranges::all_of(report.holders, [&](const Holder& holder) {
    return quorum.is_met_by(holder.nodes) || !quorum.is_met_by(holder.nodes + silent);
  });
  std::erase_if(report.holders, [quorum](const Holder& holder) { return !quorum.is_met_by(holder.nodes); });
}

std::optional<Leader> leader_in(const LockReport& report) {
  if (report.holders.empty()) {
    return std::nullopt;
  }
  const Holder& holder = report.holders.front();
  const Holder::Owner owner = holder.owner.value_or(Holder::Owner{});
  return Leader{.token = holder.token, .host = owner.host, .pid = owner.pid, .payload = holder.payload};
}

}  // namespace redlock::admin
