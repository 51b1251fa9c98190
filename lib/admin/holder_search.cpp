#include "admin/holder_search.hpp"

#include "admin/calls.hpp"

namespace redlock::admin {
namespace {

class LeaderSearch final : public SearchFor<std::optional<Leader>> {
  using CallFor::CallFor;
  Result<Value> take_value() override { return leader_in(read().report); }
};

class OwnerSearch final : public SearchFor<Owners> {
  using CallFor::CallFor;
  Result<Value> take_value() override { return owners_in(read().report, question_.permits); }
};

}  // namespace

void HolderSearch::on_step_ended() {
  for (Answer& answer : answers_) {
    if (answer.status.state != NodeState::voting) {
      answer.reply = core::Failure{.cause = answer.status.reason};
    }
  }
  if (!fail_without_quorum()) {
    finish();
  }
}

std::shared_ptr<SearchFor<std::optional<Leader>>> find_leader(core::Dispatcher& dispatcher, std::string name) {
  return std::make_shared<LeaderSearch>(dispatcher, core::command::ReadHolders{std::move(name), core::Scope::leader});
}

std::shared_ptr<SearchFor<Owners>> find_owners(core::Dispatcher& dispatcher, std::string name, int count) {
  return std::make_shared<OwnerSearch>(dispatcher,
                                       core::command::ReadHolders{std::move(name), core::Scope::permits, count});
}

}  // namespace redlock::admin
