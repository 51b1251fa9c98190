#include "sim/judge.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "protocol/keys.hpp"
#include "protocol/weight.hpp"
#include "sim/describe.hpp"
#include "sim/world.hpp"
#include "waiting/reservation.hpp"

namespace redlock::sim {
namespace {

using core::Kind;
using core::Request;
using core::Verdict;
using Goal = core::Handover::Goal;

template <class Counts, class Enum>
void count(Counts& counts, Enum value) {
  ++counts.at(static_cast<std::size_t>(value));
}

std::string label(const Client& client, const Call& call) { return fmt::format("{}#{}", client.name(), call.id); }

// For two requests that share a name. It goes by what the callers asked for, so that a wrong key hides no conflict.
bool compete(const Request& a, const Request& b) {
  return (a.kind == Kind::permit) == (b.kind == Kind::permit) && (a.kind != Kind::shared || b.kind != Kind::shared);
}

bool share_a_key(const core::Bid& a, const core::Bid& b) {
  return std::ranges::find_first_of(a.names, b.names) != a.names.end() &&
         (a.places.empty() || std::ranges::find_first_of(*a.places, *b.places) != a.places->end());
}

// What the lease excludes others from, and has its fence for. Each partition is a lock of its own.
std::vector<std::string> subjects_of(const Call& lease) {
  const core::Names& names = lease.request->names;
  if (lease.is_partition) {
    return {fmt::format("{}/{}", names.front(), lease.lease->bid.places->front())};
  }
  return {names.begin(), names.end()};
}

// A worker's lease on its count is given to no caller. It lasts while partitions drain, also past a close.
bool holds_for_itself(Client& client, const std::string& token) {
  if (!client.takes_calls()) {
    return std::ranges::any_of(client.calls(),
                               [](const Call& call) { return call.is_partition && call.lost && !call.released; });
  }
  return std::ranges::any_of(client.dispatcher().scheduler.all(), [&](const std::shared_ptr<core::Machine>& machine) {
    const auto* const lease = dynamic_cast<const core::Holding*>(machine.get());
    return lease != nullptr && lease->bid.token == token && lease->bid.names.front().ends_with(keys::partition_count);
  });
}

}  // namespace

void Judge::fail(std::string rule, std::string detail) {
  if (!violation_) {
    world_.timeline.note("VIOLATION of {}: {}", rule, detail);
    violation_ = {.rule = std::move(rule), .detail = std::move(detail)};
  }
}

void Judge::on_granted(const Client& client, const Call& lease) {
  count(tally.grants, lease.request->kind);
  tally.partitions += lease.is_partition ? 1U : 0U;
  tally.grants_after_stays += lease.stays() ? 1U : 0U;
  const Conditions& conditions = world_.conditions;
  if (conditions.promise_exclusion(client)) {
    check_exclusion(client, lease);
    if (conditions.node_clock_stepped_forward()) {
      count(tally.grants_after_node_clock_steps, client.expiry());
      tally.grants_with_all_clocks_wrong += conditions.client_clock_wrong() ? 1U : 0U;
    }
    tally.grants_after_wipes += conditions.wiped() ? 1U : 0U;
    tally.grants_after_deleted_keys += conditions.keys_deleted() ? 1U : 0U;
    tally.grants_after_rollbacks += world_.server(0).last_rollback().number > 0 ? 1U : 0U;
    tally.grants_to_first_release += client.traits().first_release ? 1U : 0U;
  }
  if (lease.goal) {
    check_hand_over(client, lease);
  } else if (lease.lease->fence) {
    check_fence(client, lease);
  }
  grants_.push_back({&client, &lease});
  if (Attempt* const attempt = find_attempt(lease.lease->bid)) {
    attempt->lease = &lease;
  }
}

void Judge::on_detached(const Client& client, const Call& call) {
  count(tally.hand_overs, call.goal.value());
  if (world_.conditions.promise_exclusion(client) && !call.released) {
    check_exclusion(client, call);
  }
  if (Attempt* const attempt = call.handle ? find_attempt(call.handle->bid) : nullptr) {
    attempt->client = nullptr;
  }
}

// A lease counts until its validity ends even if it was lost or its process died: its work may be winding down.
void Judge::check_exclusion(const Client& client, const Call& lease) {
  for (const std::string& name : subjects_of(lease)) {
    std::vector<Lease>& others = leases_[name];
    std::erase_if(others,
                  [&](const Lease& old) { return old.call->released || old.call->valid_until <= world_.now(); });
    int room = lease.is_partition ? 0 : std::max(lease.request->permits, 1) - lease.request->count;
    std::set<const Call*> counted{lease.goal == Goal::renew ? lease.source : &lease};
    for (const auto& [owner, other] : others) {
      if (compete(*lease.request, *other->request) && world_.conditions.promise_exclusion(*owner) &&
          counted.insert(other->goal == Goal::renew ? other->source : other).second) {
        room -= other->request->count;
      }
      if (room < 0) {
        fail("exclusion", fmt::format("{} was granted while {} is valid", label(client, lease), label(*owner, *other)));
      }
    }
    others.push_back({&client, &lease});
  }
}

// It looks back to the grant of the lease that was handed over.
void Judge::check_hand_over(const Client& client, const Call& call) {
  count(tally.hand_overs, call.goal.value());
  const Call& first = call.goal == Goal::adopt ? *call.source->source : *call.source;
  if (call.goal == Goal::adopt && call.lease->fence != first.lease->fence) {
    fail("hand-over", label(client, call) + " has another fence");
  }
  if (!world_.conditions.promise_hand_overs()) {
    return;
  }
  if (++call.source->adoptions > 1) {
    fail("hand-over", label(client, call) + " is the second to adopt its handle");
  }
  for (auto later = grants_.rbegin(); later->call != &first; ++later) {
    const auto& [owner, other] = *later;
    if (compete(*call.request, *other->request) && share_a_key(call.lease->bid, other->lease->bid)) {
      fail("hand-over", fmt::format("{} came before {}", label(*owner, *other), label(client, call)));
    }
  }
}

void Judge::check_fence(const Client& client, const Call& lease) {
  const Conditions& conditions = world_.conditions;
  const std::int64_t fence = lease.lease->fence.value();
  const Attempt* const attempt = find_attempt(lease.lease->bid);
  REDLOCK_ASSERT(attempt != nullptr);
  // Once leases can overlap, only a grant that came before the attempt has to be smaller.
  const Time since = conditions.promise_exclusion_to_all() ? world_.now() : attempt->began;
  for (const std::string& name : subjects_of(lease)) {
    for (const Fence& earlier : fences_[name]) {
      const auto is_promised = [&](const Conditions::Floors& floors) {
        return conditions.promise_to_pass(earlier.number, earlier.began, floors);
      };
      if ((conditions.data_lost() && !conditions.guards_soundly(client)) || !is_promised(attempt->floors) ||
          !is_promised(conditions.floors())) {
        continue;
      }
      const bool was_lost = std::ranges::any_of(conditions.floors(),
                                                [&](const auto& entry) { return entry.second.lost > earlier.granted; });
      tally.fences_after_clock_steps += conditions.node_clock_stepped() ? 1U : 0U;
      tally.fences_after_data_loss += was_lost ? 1U : 0U;
      tally.fences_kept_by_copied_floors += was_lost && conditions.node_clocks_set_back() ? 1U : 0U;
      if (fence == earlier.number || (fence < earlier.number && earlier.granted <= since)) {
        fail("fences",
             fmt::format("{} got fence {} on {} after {}", label(client, lease), fence, name, earlier.number));
      }
    }
    fences_[name].push_back({fence, attempt->began, world_.now()});
  }
}

// Exclusion is checked at grants alone, which is enough as long as no lease comes back.
void Judge::on_renewing(const Client& client, const Call& lease) {
  ++tally.renewals;
  if (lease.lost || client.now() >= lease.stop_at) {
    fail("exclusion", label(client, lease) + " was renewed after its end");
  }
}

void Judge::on_lost(const Client& client, const Call& lease) {
  ++tally.losses;
  if (only_load_) {
    fail("load", label(client, lease) + " was lost");
  }
}

void Judge::on_ending(const Client& client, const Call& call) {
  if (call.error) {
    ++tally.failures[call.error->code()];
    tally.refused_adoptions += call.goal == Goal::adopt && call.failed_with(Errc::lost) ? 1U : 0U;
    // A handle from the storm may have lapsed.
    if (only_load_ && !call.goal && call.error->code() != Errc::overloaded && call.error->code() != Errc::busy) {
      fail("load", label(client, call) + " failed: " + call.error->message());
    }
  }
  if (call.ended) {
    fail("deadlines", label(client, call) + " ended twice");
  }
}

// A process that is running takes its next turn at the engine's deadline. So these hold however it is paused.
void Judge::on_turn_ended(Client& client) {
  const core::Instant now = client.now();
  const core::Instant next_turn = client.engine().next_deadline_of_calls();
  if (client.engine().next_deadline() <= now) {
    fail("progress", client.name() + " has a timer that is always due");
  }
  if (client.has_closed() && client.engine().stats().waiting != 0) {
    fail("metrics", client.name() + " has closed with a call that counts as waiting");
  }
  bool acquiring = false;
  for (const Call* const each : client.active()) {
    const Call& call = *each;
    if (!call.ended) {
      check_deadline(client, call, next_turn);
    }
    if (call.held() && next_turn > call.stop_at) {
      fail("notice of loss", label(client, call) + " is not told stop_margin before its validity ends");
    }
    acquiring = acquiring || (call.request && !call.ended);
  }
  // A release is held back while a quorum connects.
  if (!acquiring && !client.engine().holds_back_releases() && !client.dispatcher().nodes.is_quorum_connecting()) {
    check_clean_ups(client);
  }
}

// A stay begins when the client next runs after the call's wait, which a pause can put off.
void Judge::check_deadline(const Client& client, const Call& call, core::Instant next_turn) {
  const core::Config& config = client.config();
  core::Instant deadline = call.deadline;
  if (call.stays() && config.stays()) {
    deadline = call.stayed_from + config.guard_period() + config.node_timeout;
  }
  if (call.waited_for_connections && deadline != core::never) {
    deadline += config.connect_limit();
  }
  if (next_turn > deadline) {
    fail("deadlines", label(client, call) + " runs past its deadline");
  }
}

void Judge::check_clean_ups(Client& client) {
  std::erase_if(attempts_, [&](const auto& entry) {
    const auto& [token, attempt] = entry;
    if (attempt.client != &client || (attempt.lease && !attempt.lease->released) ||
        (!attempt.lease && !attempt.owed.empty() && holds_for_itself(client, token))) {
      return false;
    }
    if (!attempt.owed.empty()) {
      fail("clean-up", fmt::format("{} left token {:.6} on {}", client.name(), token, describe(attempt.owed)));
    }
    return true;
  });
}

Judge::Attempt* Judge::find_attempt(const core::Bid& bid) {
  const auto found = attempts_.find(bid.token);
  return found == attempts_.end() ? nullptr : &found->second;
}

void Judge::on_sent(const Client& client, const core::Batch& batch) {
  if (!batch.is_about_locks()) {
    return;
  }
  tally.listed_batches += batch.is_listed() ? 1U : 0U;
  if (batch.commands.size() > 1) {
    count(tally.batches, batch.commands.front().index());
  }
  for (const core::Command& command : batch.commands) {
    const core::Bid& bid = *core::bid_of(command);
    if (const auto* const claim = std::get_if<core::command::Claim>(&command); claim != nullptr && claim->is_poll) {
      continue;
    }
    const auto* const release = std::get_if<core::command::Release>(&command);
    const auto* const swap = std::get_if<core::command::Swap>(&command);
    tally.passed_on += release != nullptr && release->has_successor ? 1U : 0U;
    Attempt* const attempt = find_attempt(bid);
    if (swap != nullptr && attempt != nullptr && attempt->client == nullptr) {
      // The keys go to a handle's token: it is renewed, or an adopter gives them back.
      if (Attempt* const adopter = find_attempt({.token = swap->old_token})) {
        adopter->owed = adopter->owed - batch.to;
      }
    } else if (attempt != nullptr) {
      attempt->owed = release != nullptr ? attempt->owed - batch.to : attempt->owed | batch.to;
    } else if (release == nullptr) {
      attempts_.emplace(bid.token, Attempt{&client, world_.now(), batch.to, world_.conditions.floors()});
    }
  }
}

void Judge::on_reply(core::Node node, const core::Command& command, const core::Reply& reply) {
  const auto* const failure = std::get_if<core::Failure>(&reply);
  tally.lost_scripts += failure != nullptr && failure->kind == core::Failure::Kind::unloaded ? 1U : 0U;
  tally.queries += std::holds_alternative<core::Page>(reply) ? 1U : 0U;
  const std::optional<Verdict> verdict = core::verdict_of(reply);
  if (!verdict) {
    return;
  }
  count(tally.verdicts, *verdict);
  // A refused claim or swap leaves nothing to clean up, unless it went in pieces or stands. A plain SET that is refused
  // can still leave a record.
  const auto* const claim = std::get_if<core::command::Claim>(&command);
  if (verdict != Verdict::yes && verdict != Verdict::restored &&
      core::Weight(command, world_.setup.config).keys_per_script == 0 &&
      (claim != nullptr ? claim->stands_for == 0ms : std::holds_alternative<core::command::Swap>(command))) {
    if (Attempt* const attempt = find_attempt(*core::bid_of(command))) {
      attempt->owed.remove(node);
    }
  }
}

void Judge::on_disconnected(const Client& client, core::Node node) {
  for (auto& [token, attempt] : attempts_) {
    if (attempt.client == &client) {
      attempt.owed.remove(node);
    }
  }
}

void Judge::check_expiry() {
  const Millis longest = std::max<Millis>(world_.setup.config.max_ttl, 3s);
  for (core::Node node = 0; node < world_.size(); ++node) {
    testing::Keyspace& data = world_.server(node).data();
    for (const std::string& key : data.keys()) {
      const Millis left(data.pttl(key));
      const auto is = [&](std::string_view kind) { return key.starts_with(keys::side_key(kind)); };
      const bool lasts = is(keys::floors) || is(keys::stamp) || is(keys::checks) || is(keys::index) ||
                         is(keys::record) || is(keys::batches) || is(keys::batch);
      const Millis usual =
          is(keys::notes) || is(keys::note) || is(keys::pace) || is(keys::seats) ? 3 * longest : longest;
      const Millis limit =
          is(keys::queue) || is(keys::ticket) || is(keys::contended) ? 5s + core::Reservation::longest_span : usual;
      if (!lasts && (left < 0ms || (left > limit && !world_.conditions.node_clock_stepped()))) {
        fail("expiry", fmt::format("{} on n{} has a PTTL of {}", key, node, left.count()));
      }
    }
  }
}

}  // namespace redlock::sim
