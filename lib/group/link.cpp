#include "group/link.hpp"

#include <algorithm>
#include <utility>

#include "engine/context.hpp"

namespace redlock::core {
namespace {

constexpr Duration shortest_back_off = Millis(20);
constexpr Duration longest_back_off = Millis(500);
constexpr Duration longest_doubt = std::chrono::minutes(1);

Fault fault_in(const Reply& reply) { return {.cause = reply.text, .misconfigured = reply.verdict == Verdict::denied}; }

}  // namespace

Link::Link(Context& context, Node node)
    : subscription(context, node), context_(context), node_(node), upkeep_at_(context.now) {}

void Link::keep_up() {
  const Config& config = context_.config;
  upkeep_at_ = context_.now + config.check_interval();
  extra_checks_ = 0;
  if (state_ == State::closed) {
    state_ = State::opening;
    silence_ = {};
    context_.roster.on_connecting(node_);
    order(Order::Action::open);
  } else if (silence_.tick(config.check_interval()) < config.silence_limit()) {
    if (state_ == State::ready && !close_if_doubtful()) {
      check_health();
      context_.sweeper.sweep(NodeSet::of(node_));
      subscription.keep_up();
    }
  } else if (state_ == State::opening) {
    on_closed({"the look-up of its name, credentials or TLS files does not return"});
  } else if (state_ == State::shaking_hands) {
    on_closed({"it does not answer: it is frozen or cut off, or rediss:// names what is no TLS port"});
  } else {
    on_closed({"it does not answer: it is frozen or cut off"});
  }
}

// Containers trade addresses when they restart, and only a new look-up mends a connection to the wrong one.
bool Link::close_if_doubtful() {
  const std::optional<Fault> doubt = context_.roster.doubt_about(node_);
  if (!doubt) {
    doubt_limit_ = shortest_doubt;
    return false;
  }
  // Closing a busy connection could fail a call, or lose a clean-up.
  if (context_.now - ready_since_ < doubt_limit_ || context_.outbox.waiting_since(node_) != never) {
    return false;
  }
  doubt_limit_ = std::min(2 * doubt_limit_, longest_doubt);
  on_closed(*doubt);
  return true;
}

void Link::reconnect() {
  if (state_ == State::closed) {
    upkeep_at_ = context_.now;
    context_.roster.on_connecting(node_);
  }
}

void Link::check_soon() {
  wants_check_ = true;
  if (state_ == State::ready && !checking_health_ && extra_checks_ < max_extra_checks) {
    ++extra_checks_;
    check_health();
  }
}

// The roster hears of the connection only after the last reply, so no lock command can run behind a failed step.
void Link::on_opened() {
  REDLOCK_ASSERT(state_ == State::opening && context_.outbox.waiting_since(node_) == never);
  state_ = State::shaking_hands;
  may_repeat_handshake_ = true;
  check_health();
}

void Link::on_replies(std::span<Reply> replies) {
  silence_.on_heard();
  check_memory(replies);
  if (is_agreement(replies)) {
    context_.outbox.agree(node_, context_.trusted(), context_.config.quorum(),
                          [this](Sender& owner) { context_.scheduler.wake(owner); });
    return;
  }
  for (Reply& reply : replies) {
    on_reply(std::move(reply));
  }
}

// No round of a batch began before the batch, so a stamp that is vetted for the batch is vetted for all.
bool Link::is_agreement(std::span<const Reply> replies) const {
  const Outbox& outbox = context_.outbox;
  const std::uint64_t stamp = replies.front().memory.stamp;
  const auto is_plain_yes = [](const Reply& reply) { return reply.verdict == Verdict::yes && !reply.has_details(); };
  return outbox.may_agree(node_, replies.size()) && std::ranges::all_of(replies, is_plain_yes) &&
         (!is_vote(outbox.awaited(node_)->op) || context_.guard.is_vetted(node_, outbox.waiting_since(node_), stamp));
}

void Link::on_reply(Reply&& reply) {
  REDLOCK_ASSERT((state_ == State::shaking_hands || state_ == State::ready) && context_.outbox.awaited(node_));
  Round& round = *context_.outbox.oldest(node_);
  const Op op = round.command.op;
  const Instant asked = round.start;
  if (op == Op::load_scripts) {
    context_.outbox.drop_oldest(node_);
    on_scripts_loaded(reply);
  } else if (op == Op::check_health) {
    context_.outbox.drop_oldest(node_);
    on_health(reply, asked);
  } else {
    if (reply.verdict == Verdict::unloaded) {
      load_scripts();
    } else if (reply.verdict == Verdict::read_only) {
      check_soon();
    } else if (is_vote(op) && !is_error(reply.verdict) && !context_.guard.is_vetted(node_, asked, reply.memory.stamp)) {
      round.voters.remove(node_);
    }
    pass_on(std::move(reply));
  }
}

void Link::on_closed(const Fault& fault) {
  if (state_ == State::closed) {
    return;
  }
  // A connection that ends at once counts as a failed try, or a broken server would be dialled in a tight loop.
  const bool had_lasted = state_ == State::ready && context_.now - ready_since_ > longest_back_off;
  back_off_ = had_lasted ? Duration::zero() : std::clamp(2 * back_off_, shortest_back_off, longest_back_off);
  upkeep_at_ = context_.now + context_.jittered(back_off_);
  state_ = State::closed;
  loading_scripts_ = checking_health_ = false;
  order(Order::Action::close);
  subscription.close();

  context_.roster.on_disconnected(node_, fault);
  context_.outbox.withhold(node_);
  while (context_.outbox.waiting_since(node_) != never) {
    pass_on({.verdict = Verdict::failed, .text = fault.cause});
  }
  context_.review_nodes();
  if (had_lasted) {
    // Calls wait for a node that is connecting, and this one is likely to be back in a moment.
    context_.roster.on_connecting(node_);
  }
}

void Link::order(Order::Action action) { context_.turn.orders.push_back({action, node_, Purpose::commands}); }

void Link::load_scripts() {
  if (!std::exchange(loading_scripts_, true)) {
    context_.send({.op = Op::load_scripts}, NodeSet::of(node_));
  }
}

void Link::check_health() {
  if (std::exchange(checking_health_, true)) {
    return;
  }
  wants_check_ = false;
  Check check;
  context_.guard.tell(node_, check);
  context_.floors.tell(node_, check);
  if (context_.takes_locks && !context_.is_refused()) {
    context_.notes.tell(check);
  }
  context_.send({.op = Op::check_health, .arguments = std::make_shared<Arguments>(std::move(check))},
                NodeSet::of(node_));
}

void Link::on_scripts_loaded(const Reply& reply) {
  loading_scripts_ = false;
  if (is_error(reply.verdict)) {
    on_closed(fault_in(reply));
  }
}

void Link::on_health(const Reply& reply, Instant asked) {
  checking_health_ = false;
  if (is_error(reply.verdict)) {
    // A node that is only busy keeps a connection that it has, with the clean-ups that are queued on it.
    if (reply.verdict == Verdict::denied || state_ != State::ready) {
      on_closed(fault_in(reply));
    }
    return;
  }
  const auto& health = std::get<Health>(*reply.report);
  // The scripts take several of TCP's first windows, and a round trip for each. So only a node that lacks them gets
  // them.
  if (std::exchange(may_repeat_handshake_, false) && health.script_is_unloaded) {
    load_scripts();
    check_health();
    return;
  }
  const Instant now = context_.now;
  if (!context_.is_quorum(context_.roster.fit())) {
    context_.gathering_until = now + scheduling_slack;
  }
  context_.roster.on_health(node_, health, now - asked, now);
  context_.clock.on_reading(node_, health.time, asked, now);
  context_.notes.on_health(health);
  context_.guard.on_health(node_, health, asked);
  context_.floors.on_health(node_, health);
  if (std::exchange(state_, State::ready) != State::ready) {
    ready_since_ = now;
    subscription.keep_up();
  }
  if (health.script_is_unloaded) {
    load_scripts();
  }
  context_.review_nodes();
  if (wants_check_ || health.script_is_unloaded) {
    check_soon();
  }
}

// The memory is read once, after all the votes of a batch. So a node that lost it before one of them cannot show the
// old one.
void Link::check_memory(std::span<const Reply> replies) {
  const auto vote = std::ranges::find_if_not(replies, is_error, &Reply::verdict);
  if (is_vote(context_.outbox.awaited(node_)->op) && vote != replies.end() &&
      context_.guard.on_vote(node_, vote->memory)) {
    context_.review_nodes();
    check_soon();
  }
}

void Link::pass_on(Reply&& reply) {
  const std::shared_ptr<Round>& round = context_.outbox.oldest(node_);
  if (round->command.op == Op::sweep) {
    context_.sweeper.on_reply(node_, reply);
  } else if (round->command.op == Op::claim && reply.report) {
    context_.watch.on_refusal(node_, *round->command.bid, reply);
  }
  // A release is always safe to repeat. Anything else could set a key after its clean-up has passed.
  if (reply.verdict == Verdict::unloaded && !round->resent.has(node_) &&
      (round->command.op == Op::release || (round->owner && round->owner->may_resend()))) {
    context_.send_again(round, node_);
  } else if (round->owner) {
    round->owner->on_reply(*round, node_, std::move(reply));
  }
  context_.outbox.drop_oldest(node_);
}

}  // namespace redlock::core
