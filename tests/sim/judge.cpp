#include "sim/judge.hpp"

#include <algorithm>
#include <utility>

#include "sim/describe.hpp"
#include "sim/world.hpp"

namespace redlock::sim {
namespace {

using protocol::Kind;
using protocol::Op;
using protocol::Request;
using protocol::Verdict;

template <class Counts, class Enum>
void count(Counts& counts, Enum value) {
  ++counts.at(static_cast<std::size_t>(value));
}

std::string label(const Client& client, const Call& call) { return fmt::format("{}#{}", client.name(), call.id); }

// From what the callers asked for, so that a wrong key cannot hide a conflict.
bool compete(const Request& a, const Request& b) {
  return (a.kind == Kind::permit) == (b.kind == Kind::permit) && (a.kind != Kind::shared || b.kind != Kind::shared) &&
         std::ranges::find_first_of(a.names, b.names) != a.names.end();
}

}  // namespace

void Judge::fail(std::string rule, std::string detail) {
  if (!violation_) {
    world_.timeline.note("VIOLATION of {}: {}", rule, detail);
    violation_ = {.rule = std::move(rule), .detail = std::move(detail)};
  }
}

void Judge::on_clock_step(Duration step) {
  clock_stepped_ = true;
  clock_stepped_forward_ = clock_stepped_forward_ || step > 0s;
}

void Judge::on_granted(const Client& client, const Call& lease) {
  count(tally.grants, lease.request->kind);
  if (!clock_stepped_forward_) {
    check_exclusion(client, lease);
  }
  if (lease.fence && (!data_lost_ || (!clock_stepped_ && clocks_agree()))) {
    check_fence(client, lease);
  }
  leases_.push_back({&client, &lease});
}

// A lease counts until its validity ends even if it was lost or its process died: its work may be winding down.
void Judge::check_exclusion(const Client& client, const Call& lease) {
  std::erase_if(leases_, [&](const Lease& old) { return old.call->released || old.call->valid_until <= world_.now(); });
  int room = std::max(lease.request->permits, 1);
  for (const auto& [owner, other] : leases_) {
    if (compete(*lease.request, *other->request) && --room == 0) {
      fail("exclusion", fmt::format("{} was granted while {} is valid", label(client, lease), label(*owner, *other)));
    }
  }
}

void Judge::check_fence(const Client& client, const Call& lease) {
  tally.fences_after_clock_steps += clock_stepped_ ? 1U : 0U;
  tally.fences_after_data_loss += data_lost_ ? 1U : 0U;
  // Once keys can expire early, only a grant that came before the attempt has to be smaller.
  const auto attempt = find_attempt(*lease.bid);
  const Time since = clock_stepped_forward_ && attempt != attempts_.end() ? attempt->began : world_.now();
  for (const std::string& name : lease.request->names) {
    for (const Fence& earlier : fences_[name]) {
      if (*lease.fence == earlier.number || (*lease.fence < earlier.number && earlier.granted <= since)) {
        fail("fences",
             fmt::format("{} got fence {} on {} after {}", label(client, lease), *lease.fence, name, earlier.number));
      }
    }
    fences_[name].push_back({*lease.fence, world_.now()});
  }
}

// Clocks that never step are furthest apart either at the start or now.
bool Judge::clocks_agree() const {
  for (const Time time : {Time::zero(), world_.now()}) {
    Duration earliest = Duration::max();
    Duration latest = Duration::min();
    for (protocol::Node node = 0; node < world_.size(); ++node) {
      earliest = std::min(earliest, world_.server(node).clock.read(time));
      latest = std::max(latest, world_.server(node).clock.read(time));
    }
    if (latest - earliest > world_.setup.config.max_ttl / 2) {
      return false;
    }
  }
  return true;
}

// Exclusion is checked at grants alone, which is enough as long as no lease comes back.
void Judge::on_renewing(const Client& client, const Call& lease) {
  ++tally.renewals;
  if (lease.lost || client.now() >= lease.stop_at) {
    fail("exclusion", label(client, lease) + " was renewed after its end");
  }
}

void Judge::on_ending(const Client& client, const Call& call) {
  if (call.error) {
    ++tally.failures[call.error->code()];
  }
  if (call.ended) {
    fail("deadlines", label(client, call) + " ended twice");
  }
}

// A process that is running takes its next turn at the engine's deadline. So these hold however it is paused.
void Judge::on_turn_ended(Client& client) {
  const protocol::Instant now = client.now();
  const protocol::Instant next_turn = client.engine().next_deadline();
  if (next_turn <= now) {
    fail("progress", client.name() + " has a timer that is always due");
  }
  bool acquiring = false;
  for (const Call& call : client.calls()) {
    if (!call.ended && next_turn > call.deadline) {
      fail("deadlines", label(client, call) + " runs past its deadline");
    }
    if (call.held() && next_turn > call.stop_at) {
      fail("notice of loss", label(client, call) + " is not told stop_margin before its validity ends");
    }
    acquiring = acquiring || (call.request && !call.ended);
  }
  if (!acquiring) {
    check_clean_ups(client);
  }
}

void Judge::check_clean_ups(const Client& client) {
  std::erase_if(attempts_, [&](const Attempt& attempt) { return attempt.client == &client && attempt.owed.empty(); });
  for (const Attempt& attempt : attempts_) {
    const auto keeps_it = [&](const Call& call) { return call.bid == attempt.bid && !call.released; };
    if (attempt.client == &client && std::ranges::none_of(client.calls(), keeps_it)) {
      fail("clean-up",
           fmt::format("{} left token {:.6} on {}", client.name(), attempt.bid->token, describe(attempt.owed)));
    }
  }
}

std::vector<Judge::Attempt>::iterator Judge::find_attempt(const protocol::Bid& bid) {
  return std::ranges::find_if(attempts_, [&](const Attempt& attempt) { return attempt.bid->token == bid.token; });
}

void Judge::on_sent(const Client& client, const protocol::Batch& batch) {
  if (batch.commands.size() > 1) {
    count(tally.batches, batch.op);
  }
  for (const protocol::Command& command : batch.commands) {
    if (const auto attempt = find_attempt(*command.bid); attempt != attempts_.end()) {
      attempt->owed = batch.op == Op::release ? attempt->owed - batch.to : attempt->owed | batch.to;
    } else if (batch.op != Op::release) {
      attempts_.push_back({&client, command.bid, world_.now(), batch.to});
    }
  }
}

void Judge::on_reply(protocol::Node node, const protocol::Command& command, const protocol::Reply& reply) {
  count(tally.replies, reply.verdict);
  const bool refused =
      reply.verdict == Verdict::no || reply.verdict == Verdict::queued || reply.verdict == Verdict::low_fence;
  if (refused && (command.op == Op::set || command.op == Op::claim)) {
    if (const auto attempt = find_attempt(*command.bid); attempt != attempts_.end()) {
      attempt->owed.remove(node);
    }
  }
}

void Judge::on_disconnected(const Client& client, protocol::Node node) {
  for (Attempt& attempt : attempts_) {
    if (attempt.client == &client) {
      attempt.owed.remove(node);
    }
  }
}

void Judge::check_expiry() {
  const Millis longest = std::max<Millis>(world_.setup.config.max_ttl, 3s);
  for (protocol::Node node = 0; node < world_.size(); ++node) {
    testing::Keyspace& data = world_.server(node).data();
    for (const std::string& key : data.keys()) {
      const Millis left(data.pttl(key));
      if (!key.ends_with(":floors") && (left < 0ms || (left > longest && !clock_stepped_))) {
        fail("expiry", fmt::format("{} on n{} has a PTTL of {}", key, node, left.count()));
      }
    }
  }
}

}  // namespace redlock::sim
