#pragma once

// The core's batches as Redis commands, and Redis's replies as the core's.

#include <optional>
#include <vector>

#include "core/config.hpp"
#include "core/messages.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

/// The same bytes go to every node of the batch.
void encode(const core::Batch& batch, const core::Config& config, Writer& out);

/// Reads the replies of one connection, in order.
class Decoder {
 public:
  /// Adds a reply for each command of `batch` once `value` is the last that it takes. Returns a fault if no Redis
  /// server would have said that.
  std::optional<core::Fault> decode(const core::Batch& batch, const Value& value, std::vector<core::Reply>& replies);

 private:
  std::optional<core::Fault> decode_lock(const core::Batch& batch, const Value& value,
                                         std::vector<core::Reply>& replies);
  bool decode_set(const core::Batch& batch, std::size_t place, const Value& value);

  std::vector<Value> earlier_;

  // A batch of votes ends with the stamp, which all its replies must carry.
  std::vector<core::Reply> votes_;
  std::size_t values_seen_ = 0;
};

core::Reply decode_error(std::string_view error);

/// The records in up to `limit` of a script's fields, from `first` on. Null if there are none.
std::shared_ptr<const core::Report> decode_records(const std::vector<Value>& fields, std::size_t first,
                                                   std::size_t limit);

/// Whether an error describes a passing state of the server, and not a setting.
bool is_temporary(std::string_view error);

/// Why a connection cannot be used, if `value` was not the answer that a step of its handshake needs.
core::Fault fault_of(std::string_view command, const Value& value);

}  // namespace redlock::redis
