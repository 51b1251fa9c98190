// How a `Decoder` reads the replies to the commands of locks.

#include <algorithm>
#include <array>
#include <utility>

#include "redis/check.hpp"
#include "redis/commands.hpp"
#include "redis/errors.hpp"

namespace redlock::redis {
namespace {

using core::Batch;
using core::Op;
using core::Reply;
using core::Verdict;
using Type = Value::Type;

std::optional<Reply> decode_claim(const Value& value) {
  if (value.type == Type::integer && value.integer == 1) {
    return Reply{.verdict = Verdict::yes};
  }
  constexpr std::array verdicts{Verdict::yes,       Verdict::no,       Verdict::queued,
                                Verdict::low_fence, Verdict::recorded, Verdict::data};
  const std::vector<Value>& fields = value.elements;
  if (fields.size() < 2 || fields[0].type != Type::integer || fields[1].type != Type::integer ||
      fields[0].integer < 1 || fields[0].integer > std::ssize(verdicts)) {
    return std::nullopt;
  }
  // No fence reaches 2^53, and an expiry that far off is as good as none.
  const std::int64_t number = fields[1].integer;
  std::vector<core::Record> records = decode_records(fields, 4, 100);
  return Reply{.verdict = verdicts[static_cast<std::size_t>(fields[0].integer - 1)],
               .number = number >= 0 && number < (1LL << 53) - 1 ? number : -1,
               .text = fields.size() > 2 ? fields[2].text : "",
               .report = records.empty() ? nullptr : std::make_shared<core::Report>(std::move(records)),
               .reservation = fields.size() > 3 ? std::clamp<std::int64_t>(fields[3].integer, 0, 1LL << 53) : 0};
}

// The script gives one letter per key. A command's verdict is the worst of its keys'.
bool decode_letters(const Batch& batch, std::string_view letters, std::vector<Reply>& replies) {
  if (letters.size() == batch.commands.size() && letters.find_first_not_of('y') == std::string_view::npos) {
    replies.resize(letters.size(), {.verdict = Verdict::yes});
    return true;
  }
  for (const core::Command& command : batch.commands) {
    const std::size_t keys = command.bid->key_count();
    const std::string_view own = letters.substr(0, keys);
    if (own.size() < keys || own.find_first_not_of(batch.op == Op::release ? "yn" : "ynr") != std::string_view::npos) {
      return false;
    }
    letters.remove_prefix(keys);
    const Verdict held = own.find('r') == std::string_view::npos ? Verdict::yes : Verdict::restored;
    replies.push_back({.verdict = own.find('n') == std::string_view::npos ? held : Verdict::no});
  }
  return letters.empty();
}

// How many values answer the batch, before those that show the node's memory.
std::size_t count_values(const Batch& batch) {
  const std::size_t sets = batch.commands.size();
  return batch.op != Op::set ? 1 : sets + (batch.uses_records() ? sets + 2 : 0);
}

}  // namespace

// The last is left for `decode`, which ends the batch.
void Decoder::skip_oks(const Batch& batch, Reader& reader) {
  if (const std::size_t values = count_values(batch); values_seen_ > 0 && values_seen_ < values) {
    values_seen_ += reader.skip_oks(values - 1 - values_seen_);
  }
}

std::optional<core::Fault> Decoder::decode_lock(const Batch& batch, const Value& value, std::vector<Reply>& replies) {
  const std::size_t values = count_values(batch);
  const std::size_t index = values_seen_++;
  if (index >= values) {
    decode_after_votes(index - values, value);
  } else if (!(batch.op == Op::set ? decode_set(batch, index, value) : decode_script(batch, value))) {
    return fault_of(core::Trouble::not_redis, "a lock command");
  }
  if (values_seen_ == values + (batch.rules.reads_stamp && core::is_vote(batch.op) ? memory_replies : 0)) {
    replies.swap(votes_);
    votes_.clear();
    values_seen_ = 0;
  }
  return std::nullopt;
}

// A vote that cannot show the node's memory does not count, and says nothing about that memory either.
void Decoder::decode_after_votes(std::size_t index, const Value& value) {
  memory_ = index == 0 ? core::Memory{} : memory_;
  decode_memory(index, value, memory_);
  for (Reply& vote : votes_) {
    if (value.is_error() && !core::is_error(vote.verdict)) {
      vote = decode_error(value.text, key_prefix_);
    }
    vote.memory = memory_;
  }
}

bool Decoder::decode_script(const Batch& batch, const Value& value) {
  if (value.is_error()) {
    votes_.insert(votes_.end(), batch.commands.size(), decode_error(value.text, key_prefix_));
    return true;
  }
  if (batch.op != Op::claim) {
    return decode_letters(batch, value.text, votes_);
  }
  return value.elements.size() == batch.commands.size() && std::ranges::all_of(value.elements, [&](const Value& each) {
           std::optional<Reply> claim = decode_claim(each);
           if (claim) {
             votes_.push_back(std::move(*claim));
           }
           return claim.has_value();
         });
}

// With records, a ZADD is answered first and last, and in between each key and its record. A vote is the worst of the
// first three. The last only mends the index, which is a hint.
bool Decoder::decode_set(const Batch& batch, std::size_t index, const Value& value) {
  const bool uses_records = batch.uses_records();
  if (index == 0) {
    const bool is_unlisted = uses_records && value.is_error();
    votes_.assign(batch.commands.size(),
                  is_unlisted ? decode_error(value.text, key_prefix_) : Reply{.verdict = Verdict::yes});
    if (uses_records) {
      return is_unlisted || value.type == Type::integer;
    }
  }
  if (uses_records && index + 1 == count_values(batch)) {
    return value.is_error() || value.type == Type::integer;
  }
  Reply& vote = votes_[uses_records ? (index - 1) / 2 : index];
  if (vote.verdict == Verdict::yes && value.is_error()) {
    vote = decode_error(value.text, key_prefix_);
  } else if (vote.verdict == Verdict::yes && value.type == Type::nil) {
    vote.verdict = uses_records && index % 2 == 0 ? Verdict::recorded : Verdict::foreign;
  } else if (vote.verdict == Verdict::foreign && value.type == Type::nil) {
    vote.verdict = Verdict::no;
  }
  return value.is_error() || value.type == Type::nil || (value.type == Type::status && value.text == "OK");
}

}  // namespace redlock::redis
