// How a `NodeGroup` passes each reply to the round that it answers.

#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "base/rare_branch.hpp"
#include "group/node_group.hpp"

namespace redlock::core {
namespace {

// Whether the reply is of a type that the command can get.
bool is_reply_to(const Command& command, const Reply& reply) {
  return std::holds_alternative<Failure>(reply) ||
         (std::holds_alternative<command::Set>(command) && verdict_of(reply) == Verdict::low_fence) ||
         std::visit([&]<class C>(const C&) { return std::holds_alternative<typename C::Reply>(reply); }, command);
}

bool has_run(const Reply& reply) { return !std::holds_alternative<Failure>(reply); }

bool has_met_record(const Reply& reply) {
  return verdict_of(reply) == Verdict::no || verdict_of(reply) == Verdict::recorded;
}

}  // namespace

void NodeGroup::on_replies(Node node, BatchReply& answer) {
  const Batch* const batch = outbox_.awaited(node);
  REDLOCK_ASSERT(batch != nullptr && (answer.replies.size() == 1 || answer.replies.size() == batch->commands.size()));
  REDLOCK_ASSERT(std::ranges::mismatch(batch->commands, answer.replies, is_reply_to).in2 == answer.replies.end());
  const bool was_behind = behind().has(node);
  const Instant asked = outbox_.waiting_since(node);
  const std::size_t work = outbox_.work(node);
  members_[node].link.on_heard();

  if (batch->is<command::LoadScripts>()) {
    outbox_.drop_oldest(node);
    on_scripts_loaded(node, answer.replies.front());
  } else if (batch->is<command::CheckHealth>()) {
    outbox_.drop_oldest(node);
    on_health(node, answer.replies.front(), asked);
  } else {
    on_round_replies(node, *batch, answer);
  }
  members_[node].throttle.on_answer(asked, now(), work, std::min(work, outbox_.work(node)));
  detector_.on_answer(node, members_[node].throttle.least_delay());
  if (was_behind && !behind().has(node)) {
    review();
  }
}

void NodeGroup::on_round_replies(Node node, const Batch& batch, BatchReply& answer) {
  HealthChecker& checker = members_[node].checker;
  const bool has_ballots = batch.has_ballots();
  // The node's memory is read after the last vote of the batch, so it shows a loss of data before any of them.
  if (has_ballots && std::ranges::any_of(answer.replies, has_run) && vetting_.guard.on_vote(node, answer.memory)) {
    review();
    checker.check_soon();
  }
  const auto counts = [&](Instant sent) { return !has_ballots || guard().is_vetted(node, sent, answer.memory.stamp); };

  // The usual case is a yes to everything. No round began before its batch, so if the batch counts, each round does.
  if (std::ranges::all_of(answer.replies, is_plain_yes) && counts(outbox_.waiting_since(node)) &&
      outbox_.agree(node, trusted(), quorum())) {
    return;
  }

  spell_out(answer.replies, batch);
  // The node counts the records of a batch of SETs before it has run them, and would wait for the refused ones too.
  if (batch.is<command::Set>() && batch.is_listed()) {
    if (const auto refused = std::ranges::count_if(answer.replies, has_met_record); refused > 0) {
      send(command::Unlist{.batch = batch.id, .records = static_cast<std::size_t>(refused)}, NodeSet::of(node));
    }
  }

  auto reply = answer.replies.begin();
  for (const std::shared_ptr<Round>& round : outbox_.oldest_rounds(node)) {
    const auto* const failure = std::get_if<Failure>(&*reply);
    if (failure == nullptr && !counts(round->start)) {
      round->votes.disqualify(node);
    } else if (failure != nullptr && failure->kind == Failure::Kind::unloaded) {
      checker.load_scripts();
    } else if (REDLOCK_RARE(failure != nullptr && failure->kind == Failure::Kind::read_only)) {
      checker.check_soon();
    }
    pass_on(node, round, std::move(*reply++));
  }
  outbox_.drop_oldest(node);
}

void NodeGroup::pass_on(Node node, const std::shared_ptr<Round>& round, Reply&& reply) {
  if (const auto* const swept = std::get_if<Swept>(&reply)) {
    listener_.on_swept(node, *swept);
  } else if (auto* const vote = std::get_if<ClaimVote>(&reply); vote != nullptr && !vote->records.empty()) {
    listener_.on_records_met(node, round->bid(), *vote);
  }

  // A command that the node did not run, for lack of its script, is sent again once. That is always safe for a release.
  // Any other needs an owner that still wants it, or it could set a key after that key's clean-up has passed.
  const auto* const failure = std::get_if<Failure>(&reply);
  const bool is_release = std::holds_alternative<command::Release>(round->command);
  if (failure != nullptr && failure->kind == Failure::Kind::unloaded && !REDLOCK_RARE(round->resent.has(node)) &&
      (is_release || (round->owner && round->owner->may_resend()))) {
    resent_releases_ += is_release ? 1U : 0U;
    outbox_.send_again(round, node, listening_.has(node), now());
  } else if (round->owner) {
    round->owner->on_reply(*round, node, std::move(reply));
  }
}

}  // namespace redlock::core
