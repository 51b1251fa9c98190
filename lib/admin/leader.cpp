#include "admin/calls.hpp"

namespace redlock::admin {
namespace {

/// Reads the lock's key on every node, and counts the tokens.
class LeaderSearch final : public QueryFor<std::optional<Leader>> {
 public:
  LeaderSearch(core::Dispatcher& dispatcher, std::string name) : CallFor(dispatcher), name_(std::move(name)) {}

 private:
  Reading read() const { return {name_, answers_, quorum_}; }

  std::optional<core::Command> question_for(core::Node /*node*/) override { return core::command::ReadHolders{name_}; }

  bool has_heard_enough() const override { return read().is_final; }

  void on_step_ended() override {
    for (Answer& answer : answers_) {
      if (answer.status.state != NodeState::voting) {
        answer.reply = core::Failure{.cause = answer.status.reason};
      }
    }
    if (!fail_without_quorum()) {
      finish();
    }
  }

  Result<Value> take_value() override { return leader_in(read().report); }

  std::string name_;
};

}  // namespace

std::shared_ptr<QueryFor<std::optional<Leader>>> find_leader(core::Dispatcher& dispatcher, std::string name) {
  return std::make_shared<LeaderSearch>(dispatcher, std::move(name));
}

}  // namespace redlock::admin
