#include "admin/query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/rare_branch.hpp"
#include "calls/window.hpp"

namespace redlock::admin {

using core::Node;

std::string Answer::problem() const {
  const auto* const failure = as<core::Failure>();
  const bool counts = reply && failure == nullptr;
  if (status.state == NodeState::misconfigured || (status.state == NodeState::down && !counts)) {
    return status.reason;
  }
  if (!reply && status.state == NodeState::connecting) {
    return status.reason;
  }
  if (!reply) {
    return is_late ? "it did not answer within node_timeout: it is frozen, cut off or slow"
                   : "the call had too little time left for its answer";
  }
  if (failure == nullptr) {
    return "";
  }
  return failure->describe().empty() ? "it gave an error with no text" : failure->describe();
}

void Query::advance() {
  if (phase_ == Phase::between_steps) {
    if (!may_begin_step()) {
      return;
    }
    unasked_ = nodes_.all();
    awaited_ = {};
    pages_.assign(answers_.size(), {});
    deadline_ = now() + config().node_timeout;
    waited_for_room_ = false;
    phase_ = Phase::waiting_for_room;
  }
  if (phase_ == Phase::waiting_for_room) {
    // A query waits for room in the window so that it cannot delay renewals. Without a quorum it skips that wait: there
    // is no lease to protect, and that is when an operator most needs an answer.
    if (nodes_.can_vote() && !enter_window(core::Lane::others, deadline())) {
      return;
    }
    deadline_ = std::min(now(), deadline_) + config().node_timeout;
    phase_ = Phase::asking;
  }
  if (!hear_nodes()) {
    wait_for_nodes_until(deadline());
    return;
  }

  leave_rounds();
  on_step_ended();
  if (is_running()) {
    ++step_;
    phase_ = Phase::between_steps;
    wake();
  }
}

// Asks the nodes that have yet to be asked. Returns whether the step is over.
bool Query::hear_nodes() {
  for (const Node node : nodes_.all()) {
    answers_[node].status = nodes_.status(node);
    answers_[node].is_late = nodes_.behind().has(node);
    if (unasked_.has(node)) {
      ask(node);
    }
  }
  return (unasked_ | awaited_).empty() || now() >= deadline() || has_heard_enough();
}

core::Instant Query::deadline() const { return nodes_.allow_for_connecting(deadline_); }

// A node that is expected is asked once it has connected. One that is down or behind is not asked, and has no reply.
void Query::ask(Node node) {
  std::optional<core::Command> question = pages_[node].next ? pages_[node].next : question_for(node);
  if (question && nodes_.expected().has(node)) {
    return;
  }
  unasked_.remove(node);
  if (question) {
    answers_[node].reply.reset();
    if ((nodes_.roster().connected() - nodes_.behind()).has(node)) {
      rounds_.push_back(nodes_.send(std::move(*question), core::NodeSet::of(node), this));
      awaited_.add(node);
    }
  }
}

// After the last page, it makes `reply` the whole answer, and returns false.
bool Query::asks_for_next_page(core::Round& round, Node node, core::Reply& reply) {
  // That is enough for all that `inspect` promises, and ends the answer of a faulty node.
  constexpr std::size_t most_pages = 500;
  auto* const page = std::get_if<core::Page>(&reply);
  Pages& pages = pages_[node];
  if (page == nullptr || std::holds_alternative<core::command::Scan>(round.command)) {
    return false;
  }
  pages.whole.entries.insert(pages.whole.entries.end(), page->entries.begin(), page->entries.end());
  pages.whole.watchers = std::max(pages.whole.watchers, page->watchers);
  if (page->cursor.empty() || ++pages.count == most_pages) {
    *page = std::move(pages.whole);
    return false;
  }
  core::Command& next = pages.next.emplace(round.command);
  auto* const inspect = std::get_if<core::command::Inspect>(&next);
  (inspect != nullptr ? inspect->cursor : std::get<core::command::ReadHolders>(next).cursor) = page->cursor;
  return true;
}

void Query::on_reply(core::Round& round, Node node, core::Reply&& reply) {
  // A second release would report that the token is not held if the first has run. Any other question may be repeated.
  if (REDLOCK_RARE(round.interrupted.has(node) && std::holds_alternative<core::Failure>(reply) &&
                   !std::holds_alternative<core::command::Release>(round.command))) {
    pages_[node].next = round.command;
    unasked_.add(node);
  } else if (REDLOCK_RARE(asks_for_next_page(round, node, reply))) {
    unasked_.add(node);
    deadline_ = now() + config().node_timeout;
  } else {
    answers_[node] = {.reply = std::move(reply), .asked = round.start, .answered = now()};
  }
  awaited_.remove(node);
  wake();
}

void Query::leave_rounds() {
  for (std::shared_ptr<core::Round>& round : std::exchange(rounds_, {})) {
    nodes_.leave(std::move(round));
  }
}

bool Query::fail_without_quorum() {
  std::vector<NodeAnswer> nodes;
  std::vector<std::string> problems;
  std::size_t sound = 0;
  for (const Answer& answer : answers_) {
    const std::string problem = answer.problem();
    nodes.push_back({answer.status.node, problem.empty() ? "answered" : problem});
    if (!problem.empty()) {
      problems.push_back(answer.status.node + ": " + problem);
    }
    const auto* const failure = answer.as<core::Failure>();
    const bool denied = failure != nullptr && failure->kind == core::Failure::Kind::denied;
    sound += denied || answer.status.state == NodeState::misconfigured ? 0U : 1U;
  }
  const std::size_t answered = answers_.size() - problems.size();
  if (!quorum_.is_met_by(answered)) {
    finish(Error(
        quorum_.is_met_by(sound) ? Errc::unavailable : Errc::misconfigured,
        fmt::format("no quorum: {} of {} nodes answered, and it takes {} ({}). Check those nodes, then try again.",
                    answered, answers_.size(), quorum_.size(), fmt::join(problems, "; ")),
        std::move(nodes)));
  }
  return !quorum_.is_met_by(answered);
}

}  // namespace redlock::admin
