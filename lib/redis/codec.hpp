#pragma once

// The core's batches as Redis commands, and Redis's replies as the core's. commands.hpp says where each is written.

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/batch.hpp"
#include "protocol/config.hpp"
#include "redis/resp.hpp"
#include "redlock/export.hpp"

namespace redlock::redis {

/// The same bytes go to every node of the batch.
REDLOCK_INTERNAL_API void encode(const core::Batch& batch, const core::Config& config, Writer& out);

/// Reads the replies of one connection, in order. A batch may be answered by many values.
class Decoder {
 public:
  /// The prefix is for the remedies in errors, and must outlive the decoder.
  explicit Decoder(std::string_view key_prefix = {}) : key_prefix_(key_prefix) {}

  /// Fills `answer`, whose replies must be empty, once `value` is the last that `batch` takes. Returns a fault if no
  /// Redis server would have said that.
  REDLOCK_INTERNAL_API std::optional<core::Fault> decode(const core::Batch& batch, const Value& value,
                                                         core::BatchReply& answer);

  /// Call it after a value that has not ended the batch. It takes the OKs that follow in a batch of SETs straight from
  /// the reader, since they are most of all replies and change no vote.
  REDLOCK_INTERNAL_API void skip_oks(const core::Batch& batch, Reader& reader);

 private:
  std::optional<core::Fault> decode_lock(const core::Batch& batch, const Value& value, core::BatchReply& answer);
  bool decode_script(const core::Batch& batch, const Value& value);
  bool decode_piece(const core::Batch& batch, const Value& value);
  std::optional<core::Fault> decode_single(const core::Batch& batch, const Value& value,
                                           std::vector<core::Reply>& replies);

  std::string_view key_prefix_;
  bool has_reported_health_ = false;

  // What has come so far for the present batch.
  std::vector<Value> values_;
  core::BatchReply votes_;
  std::size_t values_seen_ = 0;
  std::size_t values_due_ = 0;  ///< For a batch of locks, without those that show the node's memory.
};

}  // namespace redlock::redis
