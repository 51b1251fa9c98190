#include "admin/query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "engine/context.hpp"

namespace redlock::admin {

using core::Node;
using core::Verdict;

std::string Answer::problem() const {
  const bool counts = reply && !core::is_error(reply->verdict);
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
  if (!counts && reply->text.empty()) {
    return reply->verdict == Verdict::unloaded ? "it keeps losing its scripts" : "it gave an error with no text";
  }
  return counts ? "" : reply->text;
}

void Query::begin() {
  answers_.resize(context_->config.nodes.size());
  quorum_ = context_->config.quorum();
}

void Query::begin_step() {
  unasked_ = context_->all_nodes();
  awaited_ = {};
  deadline_ = context_->now + context_->config.node_timeout;
  is_between_steps_ = is_admitted_ = waited_for_room_ = false;
}

void Query::advance() {
  core::Context& context = *context_;
  if (is_between_steps_) {
    if (!may_begin_step()) {
      return;
    }
    begin_step();
  }
  if (!is_admitted_) {
    // Without a quorum there is no lease to protect, and that is when an operator most needs an answer.
    if (context.is_quorum(context.voters()) && !enter_window(core::Lane::others, deadline_)) {
      return;
    }
    is_admitted_ = true;
    deadline_ = std::min(context.now, deadline_) + context.config.node_timeout;
  }
  for (const Node node : context.all_nodes()) {
    answers_[node].status = context.status(node);
    answers_[node].is_late = context.behind().has(node);
    if (unasked_.has(node)) {
      ask(node);
    }
  }
  if (!(unasked_ | awaited_).empty() && context.now < deadline_ && !has_heard_enough()) {
    context.scheduler.watch_nodes(*this);
    context.scheduler.wake_at(*this, deadline_);
    return;
  }
  leave_rounds(context);
  on_step_ended();
  if (is_running()) {
    ++step_;
    is_between_steps_ = true;
    context.scheduler.wake(*this);
  }
}

void Query::ask(Node node) {
  std::optional<core::Command> question = question_for(node);
  if (question && answers_[node].status.state == NodeState::connecting) {
    return;
  }
  unasked_.remove(node);
  if (question) {
    answers_[node].reply.reset();
    if ((context_->roster.connected() - context_->behind()).has(node)) {
      rounds_.emplace_back(context_->send(std::move(*question), core::NodeSet::of(node)))->owner = this;
      awaited_.add(node);
    }
  }
}

void Query::on_reply(core::Round& round, Node node, core::Reply&& reply) {
  answers_[node] = {.reply = std::move(reply), .asked = round.start, .answered = context_->now};
  awaited_.remove(node);
  context_->scheduler.wake(*this);
}

void Query::leave_rounds(core::Context& context) {
  for (std::shared_ptr<core::Round>& round : std::exchange(rounds_, {})) {
    context.outbox.leave(std::move(round));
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
    const bool denied = answer.reply && answer.reply->verdict == Verdict::denied;
    sound += denied || answer.status.state == NodeState::misconfigured ? 0U : 1U;
  }
  const std::size_t answered = answers_.size() - problems.size();
  if (answered < quorum_) {
    finish(Error(
        sound < quorum_ ? Errc::misconfigured : Errc::unavailable,
        fmt::format("no quorum: {} of {} nodes answered, and it takes {} ({}). Check those nodes, then try again.",
                    answered, answers_.size(), quorum_, fmt::join(problems, "; ")),
        std::move(nodes)));
  }
  return answered < quorum_;
}

core::Command Query::about(std::string name, core::Op op) {
  return {.op = op, .bid = std::make_shared<core::Bid>(core::Bid{.names = core::Names(std::move(name))})};
}

}  // namespace redlock::admin
