#include <fmt/format.h>

#include <algorithm>

#include "admin/calls.hpp"
#include "admin/findings.hpp"
#include "group/node_group.hpp"

namespace redlock::admin {
namespace {

using namespace std::chrono_literals;
using core::Settings;
using std::chrono::microseconds;
using Severity = Finding::Severity;

/// Reads the clocks in a step of their own, so that no other command adds to the latency. Then it probes the nodes.
class Diagnosing final : public QueryFor<Diagnosis> {
 public:
  explicit Diagnosing(core::Dispatcher& dispatcher) : CallFor(dispatcher) {}

 private:
  std::optional<core::Command> question_for(core::Node node) override {
    if (step_ > 0 && !result_.nodes[node].latency) {
      return std::nullopt;
    }
    return step_ == 0 ? core::Command(core::command::ReadClock{}) : core::command::Probe{};
  }

  void on_step_ended() override {
    if (step_ == 0) {
      note_clocks();
      return;
    }
    std::ranges::sort(offsets_);
    const microseconds offset = offsets_.empty() ? 0us : offsets_[offsets_.size() / 2];
    const core::NodeTime median_time = (std::chrono::floor<microseconds>(clock_.wall_time(now())) + offset).count();
    const Usual usual{.fence = std::max(shared_floor(), median_time), .clock_offset = offset};
    for (const core::Node node : nodes_.all()) {
      check_node(config(), answers_[node], nodes_.guard().risky_calls(node), usual, result_.nodes[node]);
      result_.usable += result_.nodes[node].usable ? 1U : 0U;
    }
    check_lead_of_fences(microseconds(shared_floor() - median_time));
    check_clients();
    add_coverage(nodes_, answers_, result_);
    finish();
  }

  // The highest fence floor that at least two nodes have reached, so that one node's stray floor does not count.
  core::NodeTime shared_floor() const {
    std::vector<core::NodeTime> floors;
    for (const Answer& answer : answers_) {
      const auto* const settings = answer.as<Settings>();
      floors.push_back(settings != nullptr && core::leaves_room(settings->highest_floor) ? settings->highest_floor : 0);
    }
    std::ranges::sort(floors, std::greater{});
    return floors[std::min<std::size_t>(quorum_.size() - 1, 1)];
  }

  void check_lead_of_fences(microseconds lead) {
    if (lead > config().max_ttl) {
      result_.findings.push_back(
          {.severity = Severity::warning,
           .message =
               fmt::format("fences are {} s ahead of the nodes' clocks, as after those were set back. Until they "
                           "catch up, only the nodes' memory keeps fences rising: restart them only one at a time",
                           lead / 1s)});
    }
  }

  void check_clients() {
    const core::SettingsNotes& notes = nodes_.notes();
    // Each note is compared with all that agree so far, and not only with this client's. Two clients whose lists each
    // differ from this one's by one node can still miss each other.
    std::vector<core::SettingsNotes::Note> agreeing{notes.own()};
    for (const auto& [text, note] : notes.all()) {
      std::string reason;
      for (const core::SettingsNotes::Note& other : agreeing) {
        reason = reason.empty() ? notes.disagreement(other, note) : reason;
      }
      if (reason.empty()) {
        agreeing.push_back(note);
      } else if (std::ranges::count(result_.findings, reason, &Finding::message) == 0) {
        result_.findings.push_back({.severity = Severity::unsafe, .message = std::move(reason)});
      }
    }
  }

  void note_clocks() {
    for (const Answer& answer : answers_) {
      NodeDiagnosis& node = result_.nodes.emplace_back();
      if (!answer.reply || answer.status.state == NodeState::down) {
        continue;
      }
      const core::Duration round_trip = answer.answered - answer.asked;
      node.latency = std::chrono::ceil<microseconds>(round_trip);
      if (const auto* const reading = answer.as<core::ClockReading>(); reading != nullptr && reading->time) {
        const core::Duration ours = clock_.wall_time(answer.asked + (round_trip / 2));
        node.clock_offset =
            offsets_.emplace_back(microseconds(*reading->time) - std::chrono::floor<microseconds>(ours));
      }
    }
  }

  Result<Diagnosis> take_value() override { return std::move(result_); }

  Diagnosis result_{.quorum = quorum_.size()};
  std::vector<microseconds> offsets_;
};

}  // namespace

std::shared_ptr<QueryFor<Diagnosis>> diagnose(core::Dispatcher& dispatcher) {
  return std::make_shared<Diagnosing>(dispatcher);
}

}  // namespace redlock::admin
