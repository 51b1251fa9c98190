#include "obstacle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <utility>
#include <vector>

#include "readiness.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;

constexpr Millis note_interval = 1s;
constexpr Millis first_report_interval = 50ms;
constexpr Millis patience_when_busy = 2s;

// Nodes with the same trouble share one entry.
std::string absences_text(const Stats& stats) {
  std::map<std::string, std::vector<std::string>> nodes_by_trouble;
  for (const NodeStatus& node : stats.nodes) {
    if (node.state != NodeState::voting) {
      const std::string left = node.state == NodeState::guarded ? " for another " + duration_text(node.guard_left) : "";
      nodes_by_trouble[fmt::format("{}{}: {}", to_string(node.state), left, node.reason)].push_back(node.node);
    }
  }
  std::string text;
  for (const auto& [trouble, nodes] : nodes_by_trouble) {
    text += fmt::format("{}{} {} {}", text.empty() ? "" : "; ", fmt::join(nodes, ", "),
                        nodes.size() == 1 ? "is" : "are", trouble);
  }
  return text;
}

}  // namespace

Rivals::Rivals(const Client& client, const Arguments& arguments) {
  auto on_change = [mailbox = mailbox_, wants_permit = arguments.lock.permits.has_value()](LockReport report) {
    // A semaphore does not conflict with a lock of the same name.
    std::erase_if(report.holders, [&](const Holder& each) { return (each.kind == LockKind::permit) != wants_permit; });
    const std::scoped_lock lock(mailbox->mutex);
    mailbox->report = std::move(report);
    mailbox->filled.notify_one();
  };
  async_watch_lock(client, arguments.name, arguments.lock.permits.value_or(0), stop_.get_token(), std::move(on_change),
                   [](const Result<void>& /*end*/) {});
}

Rivals::~Rivals() { stop_.request_stop(); }

std::optional<LockReport> Rivals::latest(Millis patience) const {
  std::unique_lock lock(mailbox_->mutex);
  mailbox_->filled.wait_for(lock, patience, [this] { return mailbox_->report.has_value(); });
  return mailbox_->report;
}

WaitNotes::WaitNotes(const Client& client, const Arguments& arguments)
    : client_(client), arguments_(arguments), next_look_(Clock::now() + note_interval) {}

Clock::time_point WaitNotes::update() {
  if (Clock::now() >= next_look_) {
    const Millis pause = look();
    next_look_ = Clock::now() + pause;
  }
  return next_look_;
}

// Returns the time until the next look.
Millis WaitNotes::look() {
  // A slow handshake is no outage, and cron would mail a note about it at every run.
  if (quorum_is_connecting(client_)) {
    return note_interval;
  }
  if (const Stats stats = client_.stats(); count_in(stats, NodeState::voting) < quorum_of(stats)) {
    // What was known of the holders will be stale when the nodes are back.
    rivals_.reset();
    note_outage(stats);
    return note_interval;
  }
  if (!rivals_) {
    rivals_.emplace(client_, arguments_);
  }
  const std::optional<LockReport> report = rivals_->latest();
  if (!report) {
    return first_report_interval;
  }
  note_rivals(*report);
  return note_interval;
}

void WaitNotes::note_outage(const Stats& stats) {
  std::string reason;
  for (const NodeStatus& node : stats.nodes) {
    if (node.state != NodeState::voting) {
      // All states but `guarded` count as one, or a silent node would cause a new note each time it changes state.
      reason += node.node + (node.state == NodeState::guarded ? " guarded " : " absent ");
    }
  }
  note(reason,
       fmt::format("waiting for a quorum: {} of {} nodes can vote, and it takes {} ({}).",
                   count_in(stats, NodeState::voting), stats.nodes.size(), quorum_of(stats), absences_text(stats)));
}

void WaitNotes::note_rivals(const LockReport& report) {
  const std::string name = escaped(report.name);
  // A lock has no holder for a moment at each hand-over, so "no holder" counts only if two looks in a row find it.
  const bool saw_none_before = std::exchange(saw_no_holder_, report.holders.empty());
  if (!report.holders.empty()) {
    note("held " + report.holders.front().token,
         fmt::format("waiting for {}, which is {}.", name, summary_text(report)));
  } else if (saw_none_before) {
    note("no holder", fmt::format("waiting for {}, though no holder can be seen. `redlock inspect` shows more.", name));
  }
}

void WaitNotes::note(const std::string& reason, const std::string& message) {
  if (std::exchange(last_reason_, reason) != reason) {
    say(message);
  }
}

std::string busy_text(const Client& client, const Arguments& arguments, const Error& busy) {
  const std::optional<LockReport> report = Rivals(client, arguments).latest(patience_when_busy);
  return busy.message() + (report && !report->holders.empty() ? " It is " + summary_text(*report) + "." : "");
}

}  // namespace redlock::cli
