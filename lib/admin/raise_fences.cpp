#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "admin/calls.hpp"

namespace redlock::admin {
namespace {

/// Raises the floors of every node that answers, guarded or not. It takes a quorum, since every grant needs the vote of
/// one of its nodes. It also takes three nodes, if there are so many: after one has restarted, the floor is copied to
/// it only if two others have it.
class FenceRaise final : public QueryFor<void> {
 public:
  FenceRaise(core::Dispatcher& dispatcher, core::NodeTime floor) : CallFor(dispatcher), floor_(floor) {}

 private:
  static bool has_more_to_do(const Answer& answer) {
    const auto* const vote = answer.as<core::Vote>();
    return vote != nullptr && vote->verdict != core::Verdict::yes;
  }

  std::optional<core::Command> question_for(core::Node node) override {
    if (step_ > 0 && !has_more_to_do(answers_[node])) {
      return std::nullopt;
    }
    return core::command::RaiseFloors{floor_};
  }

  void on_step_ended() override {
    // That is several times what a full set of floors needs, and ends the work of a faulty node.
    constexpr std::size_t most_steps = 100;
    for (Answer& answer : answers_) {
      if (step_ == most_steps && has_more_to_do(answer)) {
        answer.reply = core::Failure{.cause = "its lower fence floors cannot all be removed"};
      }
    }
    if (!fail_without_quorum() && std::ranges::none_of(answers_, has_more_to_do)) {
      finish(lack_of_copies());
    }
  }

  std::optional<Error> lack_of_copies() const {
    std::vector<std::string> missed;
    for (const Answer& answer : answers_) {
      if (const std::string problem = answer.problem(); !problem.empty()) {
        missed.push_back(answer.status.node + ": " + problem);
      }
    }
    if (missed.empty() || answers_.size() - missed.size() >= 3) {
      return std::nullopt;
    }
    return Error(Errc::unavailable,
                 fmt::format("the fences are raised, but on so few nodes that one restart would undo "
                             "it ({}). Repeat this once more nodes answer.",
                             fmt::join(missed, "; ")));
  }

  Result<void> take_value() override { return {}; }

  core::NodeTime floor_;
};

}  // namespace

std::shared_ptr<QueryFor<void>> raise_fences(core::Dispatcher& dispatcher, core::NodeTime floor) {
  return std::make_shared<FenceRaise>(dispatcher, floor);
}

}  // namespace redlock::admin
