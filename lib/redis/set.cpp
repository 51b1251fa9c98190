// A plain lock is a SET of its key. Where records count, a SET of its record follows, and the batch has a ZADD to the
// index before and after all those.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "redis/commands.hpp"
#include "redis/errors.hpp"

namespace redlock::redis {
namespace {

void encode_index_entries(Encoder& encoder) {
  if (!encoder.uses_records) {
    return;
  }
  encoder.out.add({"ZADD"});
  encoder.add_side_key(keys::index);
  encoder.out.add({"NX"});
  for (const core::Command& each : encoder.batch.commands) {
    const core::Ballot& ballot = std::get<command::Set>(each).ballot;
    encoder.out.add_number(ballot.promise.due);
    encoder.add_keys(*ballot.bid);
  }
  encoder.out.end();
}

}  // namespace

// No record may be left out of the index, or nobody would sweep it. So the index is written before the records, in case
// the connection is cut among them. It is written again after them, since the last holder's release can run in between
// and remove the entry.
void encode(const command::Set& /*first*/, Encoder& encoder) {
  Writer& out = encoder.out;
  const std::string& prefix = encoder.config.key_prefix;
  encode_index_entries(encoder);
  for (const core::Command& each : encoder.batch.commands) {
    const auto& [bid, ttl, promise] = std::get<command::Set>(each).ballot;
    out.add({"SET"});
    encoder.add_keys(*bid);
    out.add({bid->token, "NX", "PX"});
    out.add_number(ttl.count());
    out.end();
    if (encoder.uses_records) {
      out.add({"SET"});
      out.join({prefix, keys::side, keys::record, prefix, bid->names.front()});
      encoder.add_record_text(bid->token, promise);
      out.end({"NX"});
    }
  }
  encode_index_entries(encoder);
}

std::size_t count_set_values(const core::Batch& batch) {
  return batch.uses_records() ? (2 * batch.commands.size()) + 2 : batch.commands.size();
}

// Each vote starts as a yes, and the first ZADD, the SET of the key and the SET of the record can each spoil it. The
// last ZADD only mends the index, so its failure changes no vote.
bool decode_set(const core::Batch& batch, std::size_t index, const Value& value, std::string_view key_prefix,
                Replies& votes) {
  using core::Verdict;
  const bool uses_records = batch.uses_records();
  if (index == 0) {
    votes.assign(batch.commands.size(), core::Vote{Verdict::yes});
  }
  if (uses_records && (index == 0 || index + 1 == count_set_values(batch))) {
    if (index == 0 && value.is_error()) {
      std::ranges::fill(votes, decode_error(value.text, key_prefix));
    }
    return value.is_error() || value.type == Value::Type::integer;
  }

  core::Reply& vote = votes[uses_records ? (index - 1) / 2 : index];
  const bool is_record = uses_records && index % 2 == 0;
  const bool was_there = value.type == Value::Type::nil;
  if (verdict_of(vote) == Verdict::yes && value.is_error()) {
    vote = decode_error(value.text, key_prefix);
  } else if (verdict_of(vote) == Verdict::yes && was_there) {
    vote = core::Vote{is_record ? Verdict::recorded : Verdict::foreign};
  } else if (verdict_of(vote) == Verdict::foreign && was_there) {
    // The key has a record too, so it is a lease of this library.
    vote = core::Vote{Verdict::no};
  }
  return value.is_error() || was_there || (value.type == Value::Type::status && value.text == "OK");
}

}  // namespace redlock::redis
