#include "obstacle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "output.hpp"
#include "readiness.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto note_interval = 1s;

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

WaitNotes::WaitNotes(const Client& client) : client_(client), next_look_(Clock::now() + note_interval) {}

Clock::time_point WaitNotes::update() {
  if (Clock::now() >= next_look_) {
    look();
    next_look_ = Clock::now() + note_interval;
  }
  return next_look_;
}

void WaitNotes::look() {
  // A slow handshake is no outage, and cron would mail a note about it at every run.
  if (quorum_is_connecting(client_)) {
    return;
  }
  if (const Stats stats = client_.stats(); count_in(stats, NodeState::voting) < quorum_of(stats)) {
    note_outage(stats);
  } else if (const Result<std::vector<Contention>> waits = own_waits(client_); waits && !waits->empty()) {
    note_holder(waits->front());
  }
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

void WaitNotes::note_holder(const Contention& wait) {
  const std::string name = escaped(wait.name);
  // A lock has no holder for a moment at each hand-over, so "no holder" counts only if two looks in a row find it.
  const bool saw_none_before = std::exchange(saw_no_holder_, !wait.holder);
  if (wait.holder) {
    // Which of several readers a node names changes as they renew, and that is no news.
    const bool is_shared = wait.holder->kind == LockKind::shared && wait.holders > 1;
    note(is_shared ? "read" : "held " + wait.holder->token,
         fmt::format("waiting for {}, which is {}.", name,
                     held_text(*wait.holder, std::max<std::size_t>(wait.holders, 1) - 1)));
  } else if (saw_none_before) {
    note("no holder", fmt::format("waiting for {}, though no holder can be seen. `redlock inspect` shows more.", name));
  }
}

void WaitNotes::note(const std::string& reason, const std::string& message) {
  if (std::exchange(last_reason_, reason) != reason) {
    say(message);
  }
}

std::string busy_text(const Error& busy) {
  const Holder holder = busy.holder().value_or(Holder{});
  return busy.message() + (holder.owner ? " That holder has had it" + since_and_payload_text(holder) + "." : "");
}

}  // namespace redlock::cli
