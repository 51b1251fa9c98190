#pragma once

// The protocol's batches as Redis commands, and Redis's replies as the protocol's.

#include <functional>
#include <string>

#include "protocol/messages.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

/// The same bytes go to every node of the batch.
void encode(const protocol::Batch& batch, std::string_view side_prefix, std::string& bytes);

/// How many Redis replies answer the batch.
std::size_t reply_count(const protocol::Batch& batch);

/// Passes on one protocol reply for each command that the Redis reply answers. Returns false, perhaps part of the
/// way through, if no Redis server would have said that.
bool decode(const protocol::Batch& batch, const redisReply& reply, const std::function<void(protocol::Reply)>& sink);

/// Whether an error reply is the ACL's doing.
bool is_denial(std::string_view error);

}  // namespace redlock::redis
