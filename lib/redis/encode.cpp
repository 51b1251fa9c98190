#include <fmt/compile.h>

#include "redis/check.hpp"
#include "redis/commands.hpp"
#include "redis/probe.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using core::Bid;
using core::Command;
using core::Kind;
using core::Op;

std::string_view flag(bool value) { return value ? "1" : "0"; }

std::string_view letter_of(Kind kind) { return kind == Kind::shared ? "r" : "w"; }

/// Each script says at its top what its keys and arguments are.
class Encoder {
 public:
  Encoder(const core::Batch& batch, const core::Config& config, Writer& out)
      : batch_(batch), commands_(batch.commands), config_(config), out_(out), uses_records_(batch.uses_records()) {}

  void encode() {
    const Command& first = commands_.front();
    switch (batch_.op) {
      case Op::set:
        encode_sets();
        break;
      case Op::claim:
        encode_claims();
        break;
      case Op::renew:
        encode_renewals();
        break;
      case Op::swap:
        encode_swaps();
        break;
      case Op::release:
        encode_releases();
        break;
      case Op::load_scripts:
        for (const Script* script : lock_scripts) {
          out_.end({"SCRIPT", "LOAD", script->source});
        }
        break;
      case Op::check_health:
        out_.end({"INFO"});
        out_.end({"TIME"});
        encode_check(std::get<core::Check>(*first.arguments), config_, out_);
        break;
      case Op::sweep:
        out_.add({"EVALSHA", sweep_script.sha1, "0"});
        add_common_words();
        out_.end({std::to_string(batch_.rules.now), std::to_string(first.ttl.count())});
        break;
      case Op::revise:
        encode_revisions(std::get<std::vector<core::Record>>(*first.arguments));
        break;
      case Op::read_clock:
        out_.end({"TIME"});
        break;
      case Op::read_expiry:
        out_.add({"PTTL"});
        add_keys(*first.bid);
        out_.end();
        break;
      case Op::watch:
        out_.add({"EVALSHA", watch_script.sha1, "0"});
        add_common_words();
        out_.end({config_.key_prefix, first.bid->names.front(), "0", first.bid->ticket,
                  first.bid->kind == Kind::permit ? std::to_string(first.bid->permits) : ""});
        break;
      case Op::inspect:
      case Op::scan:
        out_.add({"EVAL", (batch_.op == Op::scan ? scan_script : inspect_script).source, "0"});
        add_common_words();
        out_.end({config_.key_prefix, first.bid->names.front(), std::to_string(first.cursor)});
        break;
      case Op::shorten:
        out_.add({"EVAL", shorten_script.source, std::to_string(first.bid->key_count())});
        add_keys(*first.bid);
        add_common_words();
        out_.end({first.bid->token, std::to_string(first.ttl.count())});
        break;
      case Op::probe:
        encode_probe(config_, out_);
        break;
    }
    if (batch_.rules.reads_stamp && core::is_vote(batch_.op)) {
      out_.add({"GET"});
      out_.join({config_.key_prefix, core::side_namespace, "stamp"});
      out_.end();
    }
  }

 private:
  /// Every script that knows of records starts with these three.
  void add_common_words() {
    out_.join({config_.key_prefix, core::side_namespace});
    out_.add({flag(batch_.listening)});
    uses_records_ ? out_.add_number(batch_.overdue_until()) : out_.add({""});
  }

  void add_record_text(const Command& command) {
    fmt::memory_buffer numbers;
    fmt::format_to(fmt::appender(numbers), FMT_COMPILE(" {} {} {}"), command.promise.version,
                   command.promise.span.count(), batch_.stored_deadline(command));
    out_.join({command.bid->token, {numbers.data(), numbers.size()}});
  }

  /// Adds the record's text, and its place in the index.
  void add_record(const Command& command) {
    add_record_text(command);
    out_.add_number(command.promise.deadline);
  }

  /// Adds one word: the common start of a semaphore's keys, between two other parts.
  void add_pool(std::string_view before, const Bid& bid, std::string_view after) {
    out_.join({before, config_.key_prefix, core::side_namespace, "permit:", bid.names.front(), ":", after});
  }

  void add_keys(const Bid& bid) {
    if (bid.kind == Kind::permit) {
      for (const int place : bid.places) {
        add_pool("", bid, std::to_string(place));
      }
      return;
    }
    for (const std::string& name : bid.names) {
      out_.join({config_.key_prefix, name});
    }
  }

  void begin_script(const Script& script) {
    std::int64_t keys = 0;
    for (const Command& command : commands_) {
      keys += static_cast<std::int64_t>(command.bid->key_count());
    }
    out_.add({"EVALSHA", script.sha1});
    out_.add_number(keys);
    for (const Command& command : commands_) {
      add_keys(*command.bid);
    }
    add_common_words();
  }

  // The index comes first, so that a connection that is cut leaves no record that the index lacks.
  void encode_sets() {
    if (uses_records_) {
      out_.add({"ZADD"});
      out_.join({config_.key_prefix, core::side_namespace, "records"});
      out_.add({"NX"});
      for (const Command& command : commands_) {
        out_.add_number(command.promise.deadline);
        add_keys(*command.bid);
      }
      out_.end();
    }
    for (const Command& command : commands_) {
      out_.add({"SET"});
      add_keys(*command.bid);
      out_.end({command.bid->token, "NX", "PX", std::to_string(command.ttl.count())});
      if (uses_records_) {
        out_.add({"SET"});
        out_.join(
            {config_.key_prefix, core::side_namespace, "record:", config_.key_prefix, command.bid->names.front()});
        add_record_text(command);
        out_.end({"NX"});
      }
    }
  }

  void encode_claims() {
    begin_script(claim_script);
    for (const Command& command : commands_) {
      const Bid& bid = *command.bid;
      out_.add({bid.token, std::to_string(command.ttl.count())});
      command.fence == 0 ? out_.add({""}) : out_.add_number(command.fence);
      out_.add({bid.ticket, bid.payload});
      out_.add_number(command.passes);
      if (bid.kind == Kind::permit) {
        add_pool(fmt::format("p{}:{}:{}:", bid.places.size(), bid.permits, flag(command.has_successor)), bid, "");
      } else {
        out_.add({bid.kind == Kind::shared ? "r" : std::to_string(bid.names.size())});
      }
      if (uses_records_) {
        add_record(command);
      }
    }
    out_.end();
  }

  void encode_renewals() {
    begin_script(renew_script);
    for (const Command& command : commands_) {
      const Bid& bid = *command.bid;
      for (std::size_t key = 0; key < bid.key_count(); ++key) {
        out_.add({bid.token, std::to_string(command.ttl.count()), letter_of(bid.kind),
                  key == 0 ? std::string_view(bid.payload) : ""});
        if (uses_records_) {
          out_.add({std::to_string(command.promise.version)});
          add_record(command);
        }
      }
    }
    out_.end();
  }

  void encode_swaps() {
    begin_script(swap_script);
    for (const Command& command : commands_) {
      const Bid& bid = *command.bid;
      const auto& from = std::get<core::Swap>(*command.arguments);
      out_.add({std::to_string(bid.key_count()), from.token, letter_of(from.kind), bid.token, letter_of(bid.kind),
                std::to_string(command.ttl.count()), bid.payload, flag(from.may_restore)});
      if (uses_records_) {
        add_record(command);
      }
    }
    out_.end();
  }

  void encode_releases() {
    begin_script(release_script);
    for (const Command& command : commands_) {
      for (std::size_t key = 0; key < command.bid->key_count(); ++key) {
        out_.add({command.bid->token});
      }
    }
    std::size_t index = 0;
    for (const Command& command : commands_) {
      const Bid& bid = *command.bid;
      for (std::size_t key = 0; key < bid.key_count(); ++key) {
        ++index;
        const bool is_permit = bid.kind == Kind::permit;
        const bool has_payload = key == 0 && !bid.payload.empty();
        if (is_permit ? key == 0 : has_payload || !bid.ticket.empty()) {
          out_.add({std::to_string(index), bid.ticket});
          is_permit ? add_pool("", bid, "") : out_.add({""});
          out_.add({flag(command.keep_waiting), flag(has_payload)});
        }
      }
    }
    out_.end();
  }

  void encode_revisions(const std::vector<core::Record>& records) {
    out_.add({"EVALSHA", revise_script.sha1, "0"});
    add_common_words();
    for (const auto& [key, token, promise, has_key] : records) {
      out_.add({key, token, std::to_string(promise.version), std::to_string(promise.deadline)});
    }
    out_.end();
  }

  const core::Batch& batch_;
  const std::vector<Command>& commands_;
  const core::Config& config_;
  Writer& out_;
  const bool uses_records_;
};

}  // namespace

void encode(const core::Batch& batch, const core::Config& config, Writer& out) { Encoder(batch, config, out).encode(); }

}  // namespace redlock::redis
