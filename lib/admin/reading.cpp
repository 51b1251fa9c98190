#include "admin/reading.hpp"

#include <algorithm>
#include <utility>

#include "admin/report.hpp"

namespace redlock::admin {

core::Command question_about_holders(std::string name, Scope scope, int permits, std::string ticket) {
  return {.op = core::Op::watch,
          .bid = std::make_shared<core::Bid>(
              core::Bid{.kind = scope == Scope::leader ? core::Kind::exclusive : core::Kind::permit,
                        .names = core::Names(std::move(name)),
                        .ticket = std::move(ticket),
                        .permits = permits})};
}

Reading::Reading(std::string name, const std::vector<Answer>& answers, std::size_t quorum) {
  std::vector<NodeView> views;
  std::size_t silent = 0;
  for (const Answer& answer : answers) {
    // A guarded node may have forgotten the holder, for example.
    const bool votes = answer.status.state == NodeState::voting;
    const NodeView& view = views.emplace_back(
        votes ? view_of(answer) : NodeView{.status = answer.status, .problem = answer.status.reason});
    silent += votes && view.problem.empty() ? 0U : 1U;
  }
  report = report_on(std::move(name), views, quorum);
  report.nodes = std::move(views);
  is_final = answers.size() - silent >= quorum && std::ranges::all_of(report.holders, [&](const Holder& holder) {
               return holder.nodes >= quorum || holder.nodes + silent < quorum;
             });
  std::erase_if(report.holders, [quorum](const Holder& holder) { return holder.nodes < quorum; });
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
