// The arguments and the reply of claim.lua.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "redis/commands.hpp"

namespace redlock::redis {
namespace {

// Claims share a run only if they agree in every field that `add_claims` sends once. So a new field of `Claim` belongs
// in both functions. docs/architecture.md lists the other places, under "Adding a field to a command".
bool share_claim_terms(const command::Claim& a, const command::Claim& b) {
  const core::Bid& bid = *a.ballot.bid;
  return Encoder::share_terms(a.ballot, b.ballot) && bid.kind != core::Kind::permit &&
         bid.key_count() == b.ballot.bid->key_count() && a.fence == b.fence && a.waiting == b.waiting &&
         a.stands_for == b.stands_for && a.is_poll == b.is_poll && a.ballot.promise.version == b.ballot.promise.version;
}

void add_claims(Encoder& encoder, const command::Claim& first, Encoder::Commands run) {
  Writer& out = encoder.out;
  const auto& [bid, ttl, promise] = first.ballot;
  out.add_number(std::ssize(run));
  out.add_number(ttl.count());
  first.fence == 0 ? out.add({""}) : out.add_number(first.fence);
  out.add({*bid->payload});
  encoder.add_waiting(first.waiting);
  first.waiting.name.empty() ? out.add({""}) : encoder.add_key(first.waiting.name);
  out.add_number(first.stands_for.count());
  const std::string_view poll = first.is_poll ? "?" : "";
  if (bid->kind == core::Kind::permit) {
    const std::string_view successor = Encoder::flag(first.has_successor);
    encoder.add_pool(fmt::format("{}p{}:{}:{}{}:", poll, bid->places->size(), bid->permits, successor,
                                 Encoder::flag(encoder.batch.is_later_piece)),
                     *bid, "");
  } else {
    out.join({poll, bid->kind == core::Kind::shared ? "r" : std::to_string(bid->names.size())});
  }
  encoder.add_record_text("", promise);
  out.add_number(promise.due);
  for (const core::Command& each : run) {
    out.add({core::bid_of(each)->token, *core::bid_of(each)->ticket});
  }
}

}  // namespace

// The reply is 1, or else {verdict, number, letters, count of holders, holder, length of the queue, record...}. The
// verdict says what the number is, and the kind of lock what the letters are.
bool decode_claim(const core::Bid& bid, const Value& value, core::ClaimVote& vote) {
  using core::Verdict;
  using Type = Value::Type;
  if (value.type == Type::integer && value.integer == 1) {
    vote.verdict = Verdict::yes;
    return true;
  }
  // In the order of their numbers in grant.lua.
  constexpr std::array verdicts{Verdict::yes,      Verdict::no,   Verdict::queued, Verdict::low_fence,
                                Verdict::recorded, Verdict::data, Verdict::open};
  const std::vector<Value>& fields = value.elements;
  if (fields.size() < 2 || fields[0].type != Type::integer || fields[1].type != Type::integer ||
      fields[0].integer < 1 || fields[0].integer > std::ssize(verdicts)) {
    return false;
  }
  vote.verdict = verdicts[static_cast<std::size_t>(fields[0].integer - 1)];
  // An expiry that is a century off is as good as none, and would overflow as nanoseconds.
  const std::int64_t number = fields[1].integer;
  if (vote.verdict == Verdict::low_fence) {
    vote.floor = decode_floor(number);
  } else if (number >= 0 && core::Millis(number) < std::chrono::years(100)) {
    vote.expires_in = core::Millis(number);
  }
  (bid.kind == core::Kind::permit ? vote.vacancies : vote.name_states) = fields.size() > 2 ? fields[2].text : "";
  if (fields.size() > 5) {
    vote.queue_length = static_cast<std::size_t>(std::max<std::int64_t>(fields[5].integer, 0));
    vote.holders = decode_holders(fields[3], fields[4]);
  }
  vote.records = decode_records(fields, 6, 300);
  return true;
}

void encode(const command::Claim& /*first*/, Encoder& encoder) {
  encoder.begin_lock_script(claim_script);
  if (encoder.batch.is_listed()) {
    encoder.out.add({Encoder::text_of_batch(encoder.batch.id)});
    encoder.add_listed_keys();
  } else {
    encoder.out.add({"", ""});
  }
  encoder.for_each_run<command::Claim>(
      share_claim_terms, [&](const command::Claim& first, Encoder::Commands run) { add_claims(encoder, first, run); });
  encoder.out.end();
}

bool decode_claims(const core::Batch& batch, const Value& value, Replies& votes) {
  return std::ranges::equal(batch.commands, value.elements, [&](const core::Command& claim, const Value& each) {
    return decode_claim(*core::bid_of(claim), each, std::get<core::ClaimVote>(votes.emplace_back(core::ClaimVote{})));
  });
}

}  // namespace redlock::redis
