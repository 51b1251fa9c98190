#include <fmt/format.h>

#include <algorithm>

#include "admin/calls.hpp"
#include "core/context.hpp"
#include "core/explain.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"

namespace redlock::admin {
namespace {

using namespace std::chrono_literals;
using core::Settings;
using std::chrono::microseconds;
using Severity = Finding::Severity;

double seconds(core::Duration span) { return std::chrono::duration<double>(span).count(); }

/// The checks of one node.
class NodeChecks {
 public:
  NodeChecks(const core::Config& config, NodeDiagnosis& node) : config_(config), node_(node) {}

  void check_state(const Answer& answer) {
    const NodeStatus& status = node_.status = answer.status;
    const bool answered = answer.report<Settings>() != nullptr;
    node_.usable = status.state == NodeState::voting && answered;
    if (status.state == NodeState::misconfigured) {
      find(Severity::misconfigured, "{}", status.reason);
    } else if (!answered) {
      find(Severity::warning, "{}. Check the server, its address and the network", answer.problem());
    } else if (status.state == NodeState::guarded) {
      find(Severity::warning, "{}: wait {:.1f} s before you restart another node", status.reason,
           seconds(status.guard_left));
    } else if (!status.reason.empty()) {
      find(Severity::warning, "{}", status.reason);
    }
    if (node_.latency && *node_.latency > config_.node_timeout / 5) {
      find(Severity::warning, "it took {:.3f} s to answer: look for load or slow commands, or raise node_timeout",
           seconds(*node_.latency));
    }
  }

  void check_settings(const Settings& settings) {
    if (!settings.has_info) {
      find(Severity::warning, "it refuses INFO, so its role, eviction and persistence are unchecked: add +info");
      return;
    }
    const Settings::Log log = settings.append_only_log;
    node_.role = settings.role;
    node_.eviction = settings.eviction;
    node_.persistence = std::string(log == Settings::Log::off ? "no-aof" : "aof") +
                        (log == Settings::Log::fsync_always ? "-always" : "");
    if (config_.allow_eviction && node_.eviction != "noeviction") {
      find(Severity::unsafe, "it may evict a lock that is held (maxmemory-policy {}): set the policy to noeviction",
           node_.eviction);
    }
    if (!config_.restart_guard && log == Settings::Log::fsync_unknown) {
      find(Severity::warning, "the restart guard is off, and it refuses CONFIG GET: check that appendfsync is always");
    } else if (!config_.restart_guard && log != Settings::Log::fsync_always) {
      find(Severity::unsafe,
           "the restart guard is off, and a restart makes it forget locks: turn the guard on, or set appendonly yes "
           "and appendfsync always");
    }
  }

  void check_rights(const Settings& settings) {
    if (!settings.denied_commands.empty()) {
      node_.usable = false;
      find(Severity::misconfigured, "its ACL denies what locks need: allow{} on the keys ~{}*",
           settings.denied_commands, core::printable(config_.key_prefix));
    } else if (!settings.write_error.empty() && node_.status.state != NodeState::misconfigured) {
      node_.usable = false;
      find(Severity::misconfigured, "it refuses writes ({}): give it memory or disk, or change that setting",
           settings.write_error);
    }
    if (!settings.allows_notices) {
      find(Severity::warning,
           "waiters get no notices from it, and fall back on polling: allow +publish +subscribe &{}wake:*",
           core::printable(config_.side_prefix()));
    }
    if (!settings.allows_inspection) {
      find(Severity::warning, "this user cannot inspect, list or release by token: allow +eval +scan");
    }
  }

  void check_floors(const Settings& settings, core::NodeTime usual) {
    if (microseconds(settings.highest_floor - usual) > config_.max_ttl) {
      find(core::leaves_room(settings.highest_floor) ? Severity::warning : Severity::misconfigured,
           "its fence floor for {} is {}, far ahead of the clocks and of a quorum's floors, so it refuses fences "
           "there: unless a "
           "resource has seen a fence that high, remove that member from {} with ZREM",
           core::quoted(settings.key_of_highest_floor), settings.highest_floor,
           core::quoted(config_.side_prefix() + "floors"));
    }
  }

  /// `gap` is how far the node's clock is from the median of all.
  void check_clock(microseconds gap) {
    // Two clocks that are each a quarter of max_ttl from the median may be half of it apart, which fences rely on.
    const microseconds certain = std::chrono::abs(gap) - node_.latency.value_or(0us);
    const bool unsafe = certain > config_.max_ttl / 4;
    if (unsafe || certain > 1s) {
      find(unsafe ? Severity::unsafe : Severity::warning,
           "its clock is {:+.3f} s from the other nodes'{}: stop it, correct the clock, start it, and have NTP slew it "
           "from then on",
           seconds(gap), unsafe ? ", so a fence could go backwards after a restart" : "");
    }
  }

 private:
  template <class... Args>
  void find(Severity severity, fmt::format_string<Args...> format, Args&&... args) {
    node_.findings.push_back({.severity = severity, .message = fmt::format(format, std::forward<Args>(args)...)});
  }

  const core::Config& config_;
  NodeDiagnosis& node_;
};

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
      if (const auto* const settings = answers_[node].report<Settings>()) {
        checks.check_settings(*settings);
        checks.check_rights(*settings);
        checks.check_floors(*settings, usual_floor());
      }
      if (const std::optional<microseconds> offset = nodes_[node].clock_offset) {
        checks.check_clock(*offset - offsets_[offsets_.size() / 2]);
      }
    }
    check_clients();
    finish();
  }

  // The highest fence that the nodes' clocks, or a quorum's floors, account for.
  core::NodeTime usual_floor() const {
    std::vector<core::NodeTime> floors;
    for (const Answer& answer : answers_) {
      const auto* const settings = answer.report<Settings>();
      floors.push_back(settings != nullptr && core::leaves_room(settings->highest_floor) ? settings->highest_floor : 0);
    }
    std::ranges::sort(floors, std::greater{});
    const microseconds offset = offsets_.empty() ? 0us : offsets_[offsets_.size() / 2];
    return std::max(floors[quorum_ - 1],
                    (std::chrono::floor<microseconds>(context_->wall.read(context_->now)) + offset).count());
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
    return Diagnosis{.quorum = quorum_, .usable = usable, .nodes = std::move(nodes_), .findings = std::move(findings_)};
  }

  std::vector<Finding> findings_;
  std::vector<NodeDiagnosis> nodes_;
  std::vector<microseconds> offsets_;
};

}  // namespace

std::shared_ptr<QueryFor<Diagnosis>> diagnose() { return std::make_shared<Diagnosing>(); }

}  // namespace redlock::admin
