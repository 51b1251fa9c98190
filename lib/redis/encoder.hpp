#pragma once

#include <string>
#include <string_view>

#include "protocol/commands.hpp"
#include "protocol/config.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

/// What is needed to write a batch of any kind. Each script says at its top what its keys and arguments are.
class Encoder {
 protected:
  Encoder(const core::Batch& batch, const core::Config& config, Writer& out)
      : batch_(batch), config_(config), out_(out), uses_records_(batch.uses_records()) {}

  static std::string_view flag(bool value) { return value ? "1" : "0"; }

  /// Adds the three words of common.lua.
  void add_common_words() {
    out_.join({config_.key_prefix, core::side_namespace});
    out_.add({flag(batch_.listening), flag(uses_records_)});
  }

  /// Adds one word: the common start of a semaphore's keys, between two other parts.
  void add_pool(std::string_view before, const core::Bid& bid, std::string_view after) {
    out_.join({before, config_.key_prefix, core::side_namespace, "permit:", bid.names.front(), ":", after});
  }

  void add_keys(const core::Bid& bid) {
    if (bid.kind == core::Kind::permit) {
      for (const int place : *bid.places) {
        add_pool("", bid, std::to_string(place));
      }
      return;
    }
    for (const std::string& name : bid.names) {
      out_.join({config_.key_prefix, name});
    }
  }

  const core::Batch& batch_;
  const core::Config& config_;
  Writer& out_;
  const bool uses_records_;
};

/// The part of `encode` for a batch whose `Op` is that of a lock.
void encode_locks(const core::Batch& batch, const core::Config& config, Writer& out);

}  // namespace redlock::redis
