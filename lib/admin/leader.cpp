#include <map>

#include "admin/calls.hpp"
#include "admin/report.hpp"
#include "core/config.hpp"

namespace redlock::admin {
namespace {

/// Reads the lock's key on every node, and counts the tokens.
class LeaderSearch final : public QueryFor<std::optional<Leader>> {
 public:
  explicit LeaderSearch(std::string name) : name_(std::move(name)) {}

 private:
  struct Tally {
    std::size_t answers = 0;
    std::size_t most_votes = 0;
    std::string favourite{};
  };

  Tally count() const {
    Tally tally;
    std::map<std::string_view, std::size_t> votes;
    for (const Answer& answer : answers_) {
      if (answer.status.state != NodeState::voting || !answer.reply || core::is_error(answer.reply->verdict)) {
        continue;
      }
      ++tally.answers;
      // Readers mark the key with a value in the side namespace, and none of them leads.
      const std::string& value = answer.reply->text;
      const bool is_token = answer.reply->verdict == core::Verdict::yes && !value.starts_with(core::side_namespace);
      if (is_token && ++votes[value] > tally.most_votes) {
        tally.most_votes = votes[value];
        tally.favourite = value;
      }
    }
    return tally;
  }

  std::optional<core::Command> question_for(core::Node /*node*/) override { return about(name_, core::Op::read_token); }

  bool has_heard_enough() const override {
    const Tally tally = count();
    const std::size_t silent = answers_.size() - tally.answers;
    return tally.most_votes >= quorum_ || (tally.answers >= quorum_ && tally.most_votes + silent < quorum_);
  }

  void on_step_ended() override {
    for (Answer& answer : answers_) {
      // A guarded node may have forgotten the leader, for example.
      if (answer.status.state != NodeState::voting) {
        answer.reply = {.verdict = core::Verdict::failed, .text = answer.status.reason};
      }
    }
    if (!fail_without_quorum()) {
      finish();
    }
  }

  Result<Value> take_value() override {
    const Tally tally = count();
    if (tally.most_votes < quorum_) {
      return std::nullopt;
    }
    const Holder::Owner owner = owner_of(tally.favourite).value_or(Holder::Owner{});
    return Leader{.token = tally.favourite, .host = owner.host, .pid = owner.pid};
  }

  std::string name_;
};

}  // namespace

std::shared_ptr<QueryFor<std::optional<Leader>>> find_leader(std::string name) {
  return std::make_shared<LeaderSearch>(std::move(name));
}

}  // namespace redlock::admin
