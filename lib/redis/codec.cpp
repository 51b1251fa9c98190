#include "redis/codec.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>
#include <variant>

#include "redis/commands.hpp"
#include "redis/errors.hpp"

namespace redlock::redis {
namespace {

using core::Batch;
using core::Fault;

// How many values answer a batch of lock commands, before those that show the node's memory.
std::size_t count_values(const Batch& batch) {
  if (batch.keys_per_script > 0) {
    return count_pieces(batch);
  }
  return batch.is<command::Set>() ? count_set_values(batch) : 1;
}

void encode_commands(const Batch& batch, const core::Config& config, Writer& out) {
  Encoder encoder(batch, config, out);
  std::visit([&](const auto& first) { encode(first, encoder); }, batch.commands.front());
}

bool reads_memory(const Batch& batch) { return batch.rules.reads_stamp && batch.has_ballots(); }

// For a command that is answered by one value, which is no error.
std::optional<core::Reply> decode_value(const Batch& batch, const Value& value) {
  return std::visit(
      [&]<class C>(const C& first) -> std::optional<core::Reply> {
        if constexpr (requires { decode(first, value); }) {
          return decode(first, value);
        } else {
          REDLOCK_ASSERT((std::is_same_v<typename C::Reply, core::Page>));
          return decode_page(batch, value);
        }
      },
      batch.commands.front());
}

}  // namespace

void encode(const Batch& batch, const core::Config& config, Writer& out) {
  if (batch.keys_per_script == 0) {
    encode_commands(batch, config, out);
  } else {
    for (std::size_t index = 0; index < count_pieces(batch); ++index) {
      encode_commands(piece_of(batch, index), config, out);
    }
  }
  if (reads_memory(batch)) {
    Encoder encoder(batch, config, out);
    encode_memory_reading(encoder);
  }
}

std::optional<Fault> Decoder::decode(const Batch& batch, const Value& value, core::BatchReply& answer) {
  return batch.is_about_locks() ? decode_lock(batch, value, answer) : decode_single(batch, value, answer.replies);
}

// The last value is left for `decode`, which ends the batch.
void Decoder::skip_oks(const Batch& batch, Reader& reader) {
  if (batch.is<command::Set>() && values_seen_ > 0 && values_seen_ < values_due_) {
    values_seen_ += reader.skip_oks(values_due_ - 1 - values_seen_);
  }
}

std::optional<Fault> Decoder::decode_lock(const Batch& batch, const Value& value, core::BatchReply& answer) {
  const std::size_t index = values_seen_++;
  const std::size_t values = values_due_ = index == 0 ? count_values(batch) : values_due_;
  if (index < values) {
    if (!(batch.is<command::Set>() ? decode_set(batch, index, value, key_prefix_, votes_.replies)
                                   : decode_script(batch, value))) {
      return fault_of(core::Trouble::not_redis, "a lock command");
    }
  } else if (value.is_error()) {
    // A vote does not count unless the node shows its memory afterwards.
    std::ranges::replace_if(
        votes_.replies, [](const core::Reply& each) { return verdict_of(each).has_value(); },
        core::Reply(decode_error(value.text, key_prefix_)));
  } else {
    decode_memory(index - values, value, votes_.memory);
  }

  if (values_seen_ == values + (reads_memory(batch) ? memory_values : 0)) {
    answer.replies.swap(votes_.replies);
    answer.memory = std::exchange(votes_.memory, {});
    values_seen_ = 0;
  }
  return std::nullopt;
}

bool Decoder::decode_piece(const Batch& batch, const Value& value) {
  values_.push_back(value);
  if (values_.size() < count_pieces(batch)) {
    return true;
  }
  const std::vector<Value> values = std::exchange(values_, {});
  if (const auto error = std::ranges::find_if(values, &Value::is_error); error != values.end()) {
    votes_.replies.emplace_back(decode_error(error->text, key_prefix_));
    return true;
  }
  return decode_pieces(batch, values, votes_.replies);
}

bool Decoder::decode_script(const Batch& batch, const Value& value) {
  if (batch.keys_per_script > 0) {
    return decode_piece(batch, value);
  }
  if (value.is_error()) {
    votes_.replies.emplace_back(decode_error(value.text, key_prefix_));
    return true;
  }
  return batch.is<command::Claim>() ? decode_claims(batch, value, votes_.replies)
                                    : decode_letters(batch, value.text, votes_.replies);
}

// For a command that has its batch to itself.
std::optional<Fault> Decoder::decode_single(const Batch& batch, const Value& value, Replies& replies) {
  std::optional<Fault> fault;
  if (batch.is<command::LoadScripts>()) {
    values_.push_back(value);
    fault = decode_loading(values_, key_prefix_, replies);
  } else if (batch.is<command::CheckHealth>()) {
    values_.push_back(value);
    fault = decode_health(batch, values_, !has_reported_health_, key_prefix_, replies);
  } else if (batch.is<command::Probe>()) {
    values_.push_back(value);
    decode_probe(values_, key_prefix_, replies);
  } else if (value.is_error()) {
    replies.emplace_back(decode_error(value.text, key_prefix_));
  } else if (std::optional<core::Reply> reply = decode_value(batch, value)) {
    replies.push_back(std::move(*reply));
  } else {
    fault = fault_of(core::Trouble::not_redis, "a lock command");
  }
  if (!replies.empty()) {
    values_.clear();
    has_reported_health_ = has_reported_health_ || std::holds_alternative<core::Health>(replies.front());
  }
  return fault;
}

}  // namespace redlock::redis
