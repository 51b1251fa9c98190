#pragma once

// The core's batches as Redis commands, and Redis's replies as the core's.

#include <optional>
#include <string_view>
#include <vector>

#include "protocol/commands.hpp"
#include "protocol/config.hpp"
#include "redis/resp.hpp"
#include "redlock/export.hpp"

namespace redlock::redis {

/// The same bytes go to every node of the batch.
REDLOCK_INTERNAL_API void encode(const core::Batch& batch, const core::Config& config, Writer& out);

/// Reads the replies of one connection, in order.
class Decoder {
 public:
  /// The prefix is for the remedies in errors, and must outlive the decoder.
  explicit Decoder(std::string_view key_prefix = {}) : key_prefix_(key_prefix) {}

  /// Fills `replies`, which must be empty, once `value` is the last that `batch` takes. Returns a fault if no Redis
  /// server would have said that.
  REDLOCK_INTERNAL_API std::optional<core::Fault> decode(const core::Batch& batch, const Value& value,
                                                         std::vector<core::Reply>& replies);

  /// Call it after a value that has not ended the batch. It takes the OKs that follow in a batch of SETs straight from
  /// the reader, since they are most of all replies and change no vote.
  REDLOCK_INTERNAL_API void skip_oks(const core::Batch& batch, Reader& reader);

 private:
  std::optional<core::Fault> decode_lock(const core::Batch& batch, const Value& value,
                                         std::vector<core::Reply>& replies);
  std::optional<core::Fault> decode_loading(const Value& value, std::vector<core::Reply>& replies);
  std::optional<core::Fault> decode_health(const core::Batch& batch, const Value& value,
                                           std::vector<core::Reply>& replies);
  void decode_after_votes(std::size_t index, const Value& value);
  bool decode_script(const core::Batch& batch, const Value& value);
  bool decode_set(const core::Batch& batch, std::size_t index, const Value& value);

  std::string_view key_prefix_;
  std::vector<Value> earlier_;
  bool has_reported_health_ = false;

  // A batch of votes ends with the node's memory, which all its replies must carry.
  std::vector<core::Reply> votes_;
  core::Memory memory_;
  std::size_t values_seen_ = 0;
};

/// The records in up to `limit` of a script's fields, from `first` on.
std::vector<core::Record> decode_records(const std::vector<Value>& fields, std::size_t first, std::size_t limit);

}  // namespace redlock::redis
