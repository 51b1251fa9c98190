#pragma once

// For each of the core's commands: the file that writes it and reads its reply, and the script that it calls. Each
// script says at its top what its arguments and its reply are.
//
// An `encode` writes a whole batch, and is chosen by the batch's first command. A `decode` that returns false or
// nothing has met a reply that no Redis server would give.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "redis/encoder.hpp"

namespace redlock::redis {

namespace command = core::command;
using Replies = std::vector<core::Reply>;

/// Nothing if no fence could be above the number.
inline std::optional<core::NodeTime> decode_floor(std::int64_t number) {
  return number >= 0 && number < core::shared_numbers::fence_limit - 1 ? std::optional(number) : std::nullopt;
}

// set.cpp: a plain lock, which needs no script, and fence.lua for its fence.
void encode(const command::Set& first, Encoder& encoder);
std::size_t count_set_values(const core::Batch& batch);
/// Adds the value with this index to the votes.
bool decode_set(const core::Batch& batch, std::size_t index, const Value& value, std::string_view key_prefix,
                Replies& votes);

// claim.cpp and claim.lua.
void encode(const command::Claim& first, Encoder& encoder);
bool decode_claim(const core::Bid& bid, const Value& value, core::ClaimVote& vote);
bool decode_claims(const core::Batch& batch, const Value& value, Replies& votes);

// renew.cpp, with renew.lua and swap.lua. The reply to a release has the same letters as theirs.
void encode(const command::Renew& first, Encoder& encoder);
void encode(const command::Swap& first, Encoder& encoder);
bool decode_letters(const core::Batch& batch, std::string_view letters, Replies& votes);

// release.cpp, with release.lua and shorten.lua.
void encode(const command::Release& first, Encoder& encoder);
void encode(const command::Shorten& shorten, Encoder& encoder);
std::optional<core::Vote> decode(const command::Shorten& shorten, const Value& value);

// pieces.cpp: a command of those scripts that is too heavy for one call. The pieces go in one write.
std::size_t count_pieces(const core::Batch& batch);
core::Batch piece_of(const core::Batch& batch, std::size_t index);
/// Adds the one vote that the answers to all the pieces come to.
bool decode_pieces(const core::Batch& batch, const std::vector<Value>& values, Replies& votes);

// check.cpp and check.lua. The two that take `values` get all that have come so far, and add the reply after the last.
void encode(const command::LoadScripts& load, Encoder& encoder);
std::optional<core::Fault> decode_loading(const std::vector<Value>& values, std::string_view key_prefix,
                                          Replies& replies);
void encode(const command::CheckHealth& check, Encoder& encoder);
std::optional<core::Fault> decode_health(const core::Batch& batch, const std::vector<Value>& values, bool is_handshake,
                                         std::string_view key_prefix, Replies& replies);

// check.cpp too: the two commands that read a node's `Memory` after a batch of ballots.
inline constexpr std::size_t memory_values = 2;
void encode_memory_reading(Encoder& encoder);
void decode_memory(std::size_t index, const Value& value, core::Memory& memory);

// sweep.cpp, with sweep.lua, revise.lua and unlist.lua.
void encode(const command::Sweep& sweep, Encoder& encoder);
std::optional<core::Swept> decode(const command::Sweep& sweep, const Value& value);
void encode(const command::ReadRecords& read, Encoder& encoder);
std::optional<core::Records> decode(const command::ReadRecords& read, const Value& value);
void encode(const command::Revise& revise, Encoder& encoder);
std::optional<core::Done> decode(const command::Revise& revise, const Value& value);
void encode(const command::Unlist& unlist, Encoder& encoder);
std::optional<core::Done> decode(const command::Unlist& unlist, const Value& value);
/// The records in up to `limit` of a script's fields, from `first` on.
std::vector<core::Record> decode_records(const std::vector<Value>& fields, std::size_t first, std::size_t limit);

// read.cpp, with watch.lua, inspect.lua, scan.lua and contended.lua.
void encode(const command::ReadClock& read, Encoder& encoder);
std::optional<core::ClockReading> decode(const command::ReadClock& read, const Value& value);
void encode(const command::ReadHolders& read, Encoder& encoder);
void encode(const command::Inspect& inspect, Encoder& encoder);
void encode(const command::Scan& scan, Encoder& encoder);
core::Reply decode_page(const core::Batch& batch, const Value& value);
void encode(const command::ReadContended& read, Encoder& encoder);
std::optional<core::Queues> decode(const command::ReadContended& read, const Value& value);
/// Reads a count and a row of rows.lua.
core::Holders decode_holders(const Value& count, const Value& row);

// raise.cpp and raise.lua.
void encode(const command::RaiseFloors& raise, Encoder& encoder);
std::optional<core::Vote> decode(const command::RaiseFloors& raise, const Value& value);

// probe.cpp.
void encode(const command::Probe& probe, Encoder& encoder);
void decode_probe(const std::vector<Value>& values, std::string_view key_prefix, Replies& replies);

}  // namespace redlock::redis
