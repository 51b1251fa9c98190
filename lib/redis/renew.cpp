// The arguments and the replies of renew.lua and swap.lua.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "redis/commands.hpp"

namespace redlock::redis {
namespace {

std::string_view letter_of(core::Kind kind) { return kind == core::Kind::shared ? "r" : "w"; }

void add_renewals(Encoder& encoder, const core::Ballot& first, Encoder::Commands run) {
  Writer& out = encoder.out;
  out.add_number(Encoder::count_keys(run));
  out.add_number(first.ttl.count());
  out.add({letter_of(first.bid->kind), *first.bid->payload, encoder.record_ending(first.promise)});
  out.add_number(first.promise.due);
  for (const core::Command& each : run) {
    const core::Ballot& ballot = std::get<command::Renew>(each).ballot;
    for (std::size_t key = 0; key < ballot.bid->key_count(); ++key) {
      out.add({ballot.bid->token});
      if (encoder.uses_records) {
        out.add_number(static_cast<std::int64_t>(ballot.promise.version));
      }
    }
  }
}

}  // namespace

void encode(const command::Renew& /*first*/, Encoder& encoder) {
  encoder.begin_lock_script(renew_script);
  encoder.for_each_run<command::Renew>(
      [](const command::Renew& a, const command::Renew& b) { return Encoder::share_terms(a.ballot, b.ballot); },
      [&](const command::Renew& first, Encoder::Commands run) { add_renewals(encoder, first.ballot, run); });
  encoder.out.end();
}

void encode(const command::Swap& /*first*/, Encoder& encoder) {
  encoder.begin_lock_script(swap_script);
  for (const core::Command& each : encoder.batch.commands) {
    const auto& swap = std::get<command::Swap>(each);
    const auto& [bid, ttl, promise] = swap.ballot;
    encoder.out.add({std::to_string(bid->key_count()), swap.old_token, letter_of(swap.old_kind), bid->token,
                     letter_of(bid->kind), std::to_string(ttl.count()), *bid->payload,
                     Encoder::flag(swap.may_restore)});
    if (encoder.uses_records) {
      encoder.add_record_text(bid->token, promise);
      encoder.out.add_number(promise.due);
    }
  }
  encoder.out.end();
}

// The script gives one letter per key: y for yes, r for restored and n for no. A command's verdict is the worst of its
// keys' letters.
bool decode_letters(const core::Batch& batch, std::string_view letters, Replies& votes) {
  using core::Verdict;
  if (letters.size() == batch.commands.size() && letters.find_first_not_of('y') == std::string_view::npos) {
    votes.emplace_back(core::Vote{Verdict::yes});
    return true;
  }
  for (const core::Command& each : batch.commands) {
    const std::size_t keys = core::bid_of(each)->key_count();
    const std::string_view own = letters.substr(0, keys);
    if (own.size() < keys || own.find_first_not_of(batch.has_ballots() ? "ynr" : "yn") != std::string_view::npos) {
      return false;
    }
    letters.remove_prefix(keys);
    const Verdict held = own.find('r') == std::string_view::npos ? Verdict::yes : Verdict::restored;
    votes.emplace_back(core::Vote{own.find('n') == std::string_view::npos ? held : Verdict::no});
  }
  return letters.empty();
}

}  // namespace redlock::redis
