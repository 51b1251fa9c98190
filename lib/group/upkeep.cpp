// How a `NodeGroup` opens its connections, checks them and gives them up.

#include <algorithm>
#include <memory>
#include <optional>
#include <variant>

#include "base/rare_branch.hpp"
#include "group/node_group.hpp"

namespace redlock::core {

Instant NodeGroup::next_upkeep() const {
  Instant next = std::min(detector_.next_due(view_for_detector()), close_dropped_at_);
  for (const Member& member : members_) {
    next = std::min(next, member.link.next_upkeep());
  }
  return next;
}

void NodeGroup::keep_up() {
  replace_dropped_connections();
  for (const Node node : all()) {
    // A connection that is given up here may be due to be opened again at once.
    while (members_[node].link.next_upkeep() <= now()) {
      keep_up(node);
    }
  }
}

void NodeGroup::keep_up(Node node) {
  Member& member = members_[node];
  if (member.link.phase() == Link::Phase::closed) {
    member.link.open();
    vetting_.roster.on_connecting(node);
    return;
  }
  const bool is_ready = member.link.phase() == Link::Phase::ready;
  std::optional<Fault> fault = member.link.tick();
  if (!fault && is_ready) {
    fault = doubt_to_act_on(node);
  }
  if (fault) {
    close(node, *fault);
  } else if (is_ready) {
    member.checker.check();
    listener_.on_health_check(node);
    member.subscription.keep_up();
  }
}

std::optional<Fault> NodeGroup::doubt_to_act_on(Node node) {
  Link& link = members_[node].link;
  const std::optional<Fault> doubt = roster().doubt_about(node);
  if (!doubt) {
    link.clear_doubt();
    return std::nullopt;
  }
  // Closing a connection with unanswered commands could fail a call, or lose a clean-up.
  return REDLOCK_RARE(outbox_.waiting_since(node) == never && link.gives_up_in_doubt()) ? doubt : std::nullopt;
}

void NodeGroup::reconnect(NodeSet nodes) {
  for (const Node node : nodes) {
    if (Link& link = members_[node].link; link.phase() == Link::Phase::closed) {
      link.end_back_off();
      vetting_.roster.on_connecting(node);
    }
  }
}

void NodeGroup::store_watched_time() {
  for (const Node node : roster().fit()) {
    if (REDLOCK_RARE(guard().is_guarded_for_others(node))) {
      members_[node].checker.check_soon();
    }
  }
}

void NodeGroup::on_opened(Node node, Purpose purpose) {
  Member& member = members_[node];
  if (purpose == Purpose::notices) {
    member.subscription.on_opened();
    return;
  }
  if (purpose == Purpose::test) {
    detector_.on_test_opened(node);
    return;
  }
  REDLOCK_ASSERT(outbox_.waiting_since(node) == never);
  member.link.on_opened();
  member.checker.on_opened();
}

void NodeGroup::on_closed(Node node, Purpose purpose, const Fault& fault) {
  if (purpose == Purpose::notices) {
    members_[node].subscription.on_closed(fault);
  } else if (purpose == Purpose::test) {
    detector_.end_test(node);
  } else if (members_[node].link.phase() != Link::Phase::closed) {
    close(node, fault, !fault.misconfigured);
  }
}

// `was_reset` means that the other side has ended the connection. One that this client gives up, for its silence or
// for what it says, is not expected to do better next time.
void NodeGroup::close(Node node, const Fault& fault, bool was_reset) {
  Member& member = members_[node];
  const bool is_expected = dropped_.has(node) || (was_reset && member.link.is_likely_to_return());
  if (is_expected) {
    interrupt_rounds(node);
  } else {
    member.kept_releases.clear();
  }
  dropped_.remove(node);
  detector_.on_closed(node);
  const bool had_lasted = member.link.close(entropy_);
  member.checker.on_closed();
  member.subscription.close();

  vetting_.roster.on_disconnected(node, fault);
  outbox_.withhold(node);
  while (outbox_.waiting_since(node) != never) {
    for (const std::shared_ptr<Round>& round : outbox_.oldest_rounds(node)) {
      if (is_expected) {
        keep_if_release(node, round);
      }
      pass_on(node, round, Failure{.cause = fault.cause});
    }
    outbox_.drop_oldest(node);
  }
  review();
  // A node whose connection had worked is likely to be back in a moment. It counts as connecting, so calls wait for it.
  if (had_lasted || is_expected) {
    vetting_.roster.on_connecting(node);
  }
  if (is_expected) {
    vetting_.roster.on_expected(node);
  }
}

void NodeGroup::on_scripts_loaded(Node node, const Reply& reply) {
  members_[node].checker.on_scripts_answered();
  if (const auto* const failure = std::get_if<Failure>(&reply); REDLOCK_RARE(failure != nullptr)) {
    close(node, failure->as_fault());
  }
}

// The roster first hears of a connection here, after its login and its first check. So no lock command can be sent
// behind a step of the handshake that fails.
void NodeGroup::on_health(Node node, const Reply& reply, Instant asked) {
  Member& member = members_[node];
  const bool was_ready = member.link.phase() == Link::Phase::ready;
  if (const auto* const failure = std::get_if<Failure>(&reply)) {
    member.checker.on_check_failed();
    // A node that is only busy keeps a working connection, since closing it would lose the clean-ups queued on it.
    if (REDLOCK_RARE(failure->kind == Failure::Kind::denied || !was_ready)) {
      close(node, failure->as_fault());
    }
    return;
  }
  const auto& health = std::get<Health>(reply);
  if (!member.checker.on_health(health)) {
    return;
  }
  if (!was_ready && expected().has(node) && is_quorum_connecting()) {
    connected_at_ = now();
  }
  vetting_.on_health(node, health, asked);
  if (!was_ready) {
    send_kept_releases(node);
    member.link.on_handshake_done();
    member.subscription.keep_up();
  }
  review();
  member.checker.follow_up(health);
}

}  // namespace redlock::core
