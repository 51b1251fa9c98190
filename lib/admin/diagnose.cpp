#include <fmt/format.h>

#include <algorithm>

#include "admin/calls.hpp"
#include "admin/coverage.hpp"
#include "admin/node_checks.hpp"
#include "engine/context.hpp"
#include "locks/refusal.hpp"

namespace redlock::admin {
namespace {

using namespace std::chrono_literals;
using core::Settings;
using std::chrono::microseconds;
using Severity = Finding::Severity;

/// Reads the clocks in a step of their own, so that no other command adds to the latency. Then it probes the nodes.
class Diagnosing final : public QueryFor<Diagnosis> {
 private:
  std::optional<core::Command> question_for(core::Node node) override {
    if (step_ > 0 && !nodes_[node].latency) {
      return std::nullopt;
    }
    return core::Command{.op = step_ == 0 ? core::Op::read_clock : core::Op::probe};
  }

  void on_step_ended() override {
    if (step_ == 0) {
      note_clocks();
      return;
    }
    std::ranges::sort(offsets_);
    for (core::Node node = 0; node < nodes_.size(); ++node) {
      NodeChecks checks(context_->config, nodes_[node]);
      checks.check_state(answers_[node]);
      checks.check_calls(context_->guard.risky_calls(node));
      if (const auto* const settings = answers_[node].report<Settings>()) {
        checks.check_settings(*settings);
        checks.check_rights(*settings);
        checks.check_floors(*settings, std::max(shared_floor(), median_time()));
      }
      if (const std::optional<microseconds> offset = nodes_[node].clock_offset) {
        checks.check_clock(*offset - offsets_[offsets_.size() / 2]);
      }
    }
    check_shared_floor();
    check_clients();
    coverage_ = coverage_of(*context_, answers_);
    finish();
  }

  // The highest floor that two nodes have reached.
  core::NodeTime shared_floor() const {
    std::vector<core::NodeTime> floors;
    for (const Answer& answer : answers_) {
      const auto* const settings = answer.report<Settings>();
      floors.push_back(settings != nullptr && core::leaves_room(settings->highest_floor) ? settings->highest_floor : 0);
    }
    std::ranges::sort(floors, std::greater{});
    return floors[std::min<std::size_t>(quorum_ - 1, 1)];
  }

  core::NodeTime median_time() const {
    const microseconds offset = offsets_.empty() ? 0us : offsets_[offsets_.size() / 2];
    return (std::chrono::floor<microseconds>(context_->wall.read(context_->now)) + offset).count();
  }

  void check_shared_floor() {
    if (const microseconds lead(shared_floor() - median_time()); lead > context_->config.max_ttl) {
      findings_.push_back({.severity = Severity::warning,
                           .message = fmt::format(
                               "fences are {} s ahead of the nodes' clocks, as after those were set back. Until they "
                               "catch up, only the nodes' memory keeps fences rising: restart them only one at a time",
                               lead / 1s)});
    }
  }

  void check_clients() {
    const core::Notes& notes = context_->notes;
    // Two clients that are each one node away from this one's list can still miss each other.
    std::vector<core::Notes::Note> agreeing{notes.own()};
    for (const auto& [text, note] : notes.all()) {
      std::string reason;
      for (const core::Notes::Note& other : agreeing) {
        reason = reason.empty() ? notes.disagreement(other, note) : reason;
      }
      if (reason.empty()) {
        agreeing.push_back(note);
      } else if (std::ranges::count(findings_, reason, &Finding::message) == 0) {
        findings_.push_back({.severity = Severity::unsafe, .message = std::move(reason)});
      }
    }
  }

  void note_clocks() {
    for (const Answer& answer : answers_) {
      NodeDiagnosis& node = nodes_.emplace_back();
      if (!answer.reply || answer.status.state == NodeState::down) {
        continue;
      }
      const core::Duration round_trip = answer.answered - answer.asked;
      node.latency = std::chrono::ceil<microseconds>(round_trip);
      if (answer.reply->number >= 0) {
        const core::Duration ours = context_->wall.read(answer.asked + (round_trip / 2));
        node.clock_offset =
            offsets_.emplace_back(microseconds(answer.reply->number) - std::chrono::floor<microseconds>(ours));
      }
    }
  }

  Result<Diagnosis> take_value() override {
    const auto usable = static_cast<std::size_t>(std::ranges::count_if(nodes_, &NodeDiagnosis::usable));
    return Diagnosis{.quorum = quorum_,
                     .usable = usable,
                     .nodes = std::move(nodes_),
                     .findings = std::move(findings_),
                     .checked = std::move(coverage_.checked),
                     .unchecked = std::move(coverage_.unchecked)};
  }

  Coverage coverage_;
  std::vector<Finding> findings_;
  std::vector<NodeDiagnosis> nodes_;
  std::vector<microseconds> offsets_;
};

}  // namespace

std::shared_ptr<QueryFor<Diagnosis>> diagnose() { return std::make_shared<Diagnosing>(); }

}  // namespace redlock::admin
