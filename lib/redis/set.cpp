// A plain lock is a SET of its key. Where records count, a SET of its record follows, and the batch is added to the
// index before and after all those. If any of its locks has a fence, a call of fence.lua comes last.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "redis/commands.hpp"
#include "redis/errors.hpp"

namespace redlock::redis {
namespace {

using core::Verdict;

const command::Set& set_in(const core::Command& command) { return std::get<command::Set>(command); }
bool is_ok(const Value& value) { return value.type == Value::Type::status && value.text == "OK"; }
bool has_fence(const core::Command& command) { return set_in(command).fence != 0; }

// How many commands add the batch to the index.
std::size_t count_index_values(const core::Batch& batch) {
  return (batch.uses_records() ? 1U : 0U) + (batch.is_listed() ? 1U : 0U);
}

void encode_index_entries(Encoder& encoder) {
  encoder.out.add({"ZADD"});
  encoder.add_side_key(keys::index);
  encoder.out.add({"NX"});
  for (const core::Command& each : encoder.batch.commands) {
    const core::Ballot& ballot = set_in(each).ballot;
    encoder.out.add_number(ballot.promise.due);
    encoder.add_keys(*ballot.bid);
  }
  encoder.out.end();
}

// batches.lua gives the score.
void encode_batch_entry(Encoder& encoder, std::string_view id) {
  const auto due_of = [](const core::Command& each) { return set_in(each).ballot.promise.due; };
  const std::vector<core::Command>& commands = encoder.batch.commands;
  REDLOCK_ASSERT(commands.size() < 1000);
  encoder.out.add({"ZADD"});
  encoder.add_side_key(keys::batches);
  encoder.out.add({"NX"});
  encoder.out.add_number((due_of(*std::ranges::min_element(commands, {}, due_of)) * 1000) + std::ssize(commands));
  encoder.out.end({id});
}

void encode_batch_keys(Encoder& encoder, std::string_view id) {
  encoder.out.add({"SET"});
  encoder.out.join({encoder.config.key_prefix, keys::side, keys::batch, id});
  encoder.add_listed_keys();
  encoder.out.end();
}

void encode_locks(Encoder& encoder, std::string_view batch_fields) {
  Writer& out = encoder.out;
  const std::string& prefix = encoder.config.key_prefix;
  for (const core::Command& each : encoder.batch.commands) {
    const auto& [bid, ttl, promise] = set_in(each).ballot;
    out.add({"SET"});
    encoder.add_key(bid->names.front());
    out.add({bid->token, "NX", "PX"});
    out.add_number(ttl.count());
    out.end();
    if (encoder.uses_records) {
      out.add({"SET"});
      out.join({prefix, keys::side, keys::record, prefix, bid->names.front()});
      encoder.add_record_text(bid->token, promise, batch_fields);
      out.end({"NX"});
    }
  }
}

void encode_fences(Encoder& encoder) {
  Writer& out = encoder.out;
  out.add({"EVALSHA", fence_script.sha1});
  out.add_number(std::ranges::count_if(encoder.batch.commands, has_fence));
  for (const core::Command& each : encoder.batch.commands) {
    if (has_fence(each)) {
      encoder.add_keys(*set_in(each).ballot.bid);
    }
  }
  encoder.add_common_words();
  encoder.for_each_run<command::Set>([](const command::Set& a, const command::Set& b) { return a.fence == b.fence; },
                                     [&](const command::Set& first, Encoder::Commands run) {
                                       if (first.fence != 0) {
                                         out.add_number(std::ssize(run));
                                         out.add_number(first.fence);
                                       }
                                     });
  out.end();
}

// The fence is the last thing that can spoil a yes. The reply counts only the locks that have one.
bool decode_fences(const core::Batch& batch, const Value& value, std::string_view key_prefix, Replies& votes) {
  if (value.type == Value::Type::array && value.elements.empty()) {
    return true;
  }
  spell_out(votes, batch);
  auto refusal = value.elements.begin();
  std::int64_t fenced = 0;
  for (std::size_t at = 0; at < votes.size() && (value.is_error() || value.elements.end() - refusal >= 2); ++at) {
    if (!has_fence(batch.commands[at])) {
      continue;
    }
    const bool is_yes = verdict_of(votes[at]) == Verdict::yes;
    if (value.is_error() && is_yes) {
      votes[at] = decode_error(value.text, key_prefix);
    } else if (!value.is_error() && refusal->integer == ++fenced) {
      if (is_yes) {
        votes[at] = core::ClaimVote{.verdict = Verdict::low_fence, .floor = decode_floor(refusal[1].integer)};
      }
      refusal += 2;
    }
  }
  return value.is_error() || (value.type == Value::Type::array && refusal == value.elements.end());
}

// For the answer to a SET that is no OK.
bool decode_refusal(const Value& value, bool is_record, std::string_view key_prefix, core::Reply& vote) {
  const bool was_there = value.type == Value::Type::nil;
  if (verdict_of(vote) == Verdict::yes && value.is_error()) {
    vote = decode_error(value.text, key_prefix);
  } else if (verdict_of(vote) == Verdict::yes && was_there) {
    vote = core::Vote{is_record ? Verdict::recorded : Verdict::foreign};
  } else if (verdict_of(vote) == Verdict::foreign && was_there) {
    // The key has a record too, so it is a lease of this library.
    vote = core::Vote{Verdict::no};
  }
  return value.is_error() || was_there;
}

}  // namespace

// No record may be left out of the index, or nobody would sweep it. So the index is written before the records, in case
// the connection is cut among them. It is written again after them, since a release or a sweep can run in between and
// remove an entry.
void encode(const command::Set& /*first*/, Encoder& encoder) {
  const core::Batch& batch = encoder.batch;
  if (batch.is_listed()) {
    // The entry comes first and last, since a sweep finds the keys only by it.
    const std::string id = Encoder::text_of_batch(batch.id);
    encode_batch_entry(encoder, id);
    encode_batch_keys(encoder, id);
    encode_locks(encoder, " 0 " + id);
    encode_batch_keys(encoder, id);
    encode_batch_entry(encoder, id);
  } else if (encoder.uses_records) {
    encode_index_entries(encoder);
    encode_locks(encoder, "");
    encode_index_entries(encoder);
  } else {
    encode_locks(encoder, "");
  }
  if (std::ranges::any_of(batch.commands, has_fence)) {
    encode_fences(encoder);
  }
}

std::size_t count_set_values(const core::Batch& batch) {
  return (2 * count_index_values(batch)) + ((batch.uses_records() ? 2 : 1) * batch.commands.size()) +
         (std::ranges::any_of(batch.commands, has_fence) ? 1 : 0);
}

// Each vote starts as a yes, and the first writing of the index, the SET of the key and the SET of the record can each
// spoil it. The second writing only mends the index, so its failure changes no vote.
bool decode_set(const core::Batch& batch, std::size_t index, const Value& value, std::string_view key_prefix,
                Replies& votes) {
  const std::size_t for_index = count_index_values(batch);
  const std::size_t per_lock = batch.uses_records() ? 2 : 1;
  const std::size_t end_of_locks = for_index + (per_lock * batch.commands.size());
  if (index == 0) {
    votes.emplace_back(core::Vote{Verdict::yes});
  }
  if (index >= for_index && index < end_of_locks) {
    if (is_ok(value)) {
      return true;
    }
    spell_out(votes, batch);
    return decode_refusal(value, (index - for_index) % per_lock == 1, key_prefix,
                          votes[(index - for_index) / per_lock]);
  }
  if (index == end_of_locks + for_index) {
    return decode_fences(batch, value, key_prefix, votes);
  }
  if (index < for_index && value.is_error()) {
    std::ranges::fill(votes, decode_error(value.text, key_prefix));
  }
  const bool is_for_zadd = index == 0 || index + 1 == end_of_locks + for_index;
  return value.is_error() || (is_for_zadd ? value.type == Value::Type::integer : is_ok(value));
}

}  // namespace redlock::redis
