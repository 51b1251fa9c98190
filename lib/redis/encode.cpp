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

/// Each script says at its top what its keys and arguments are.
class Encoder {
 public:
  Encoder(const core::Batch& batch, const core::Config& config, Writer& out)
      : batch_(batch), commands_(batch.commands), config_(config), out_(out) {}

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
        break;
      case Op::read_clock:
        out_.end({"TIME"});
        break;
      case Op::read_token:
        out_.add({"GET"});
        add_keys(*first.bid);
        out_.end();
        break;
      case Op::inspect:
      case Op::scan:
        out_.end({"EVAL", (batch_.op == Op::scan ? scan_script : inspect_script).source, "0", config_.key_prefix,
                  config_.side_prefix(), first.bid->names.front(), std::to_string(first.cursor)});
        break;
      case Op::shorten:
        out_.add({"EVAL", shorten_script.source, "1"});
        add_keys(*first.bid);
        out_.end({first.bid->token, std::to_string(first.ttl.count())});
        break;
      case Op::probe:
        encode_probe(config_, out_);
        break;
    }
  }

 private:
  /// Adds one word: the common start of a semaphore's keys, between two other parts.
  void add_pool(std::string_view before, const Bid& bid, std::string_view after) {
    out_.join({before, config_.key_prefix, core::side_namespace, "permit:", bid.names.front(), ":", after});
  }

  void add_keys(const Bid& bid) {
    if (bid.kind == Kind::permit) {
      add_pool("", bid, std::to_string(bid.permit));
      return;
    }
    for (const std::string& name : bid.names) {
      out_.join({config_.key_prefix, name});
    }
  }

  void begin_script(const Script& script) {
    std::int64_t keys = 0;
    for (const Command& command : commands_) {
      keys += std::ssize(command.bid->names);
    }
    out_.add({"EVALSHA", script.sha1});
    out_.add_number(keys);
    for (const Command& command : commands_) {
      add_keys(*command.bid);
    }
    out_.join({config_.key_prefix, core::side_namespace});
  }

  void encode_sets() {
    for (const Command& command : commands_) {
      out_.add({"SET"});
      add_keys(*command.bid);
      out_.end({command.bid->token, "NX", "PX", std::to_string(command.ttl.count())});
    }
  }

  void encode_claims() {
    begin_script(claim_script);
    out_.add({flag(batch_.listening)});
    for (const Command& command : commands_) {
      const Bid& bid = *command.bid;
      out_.add({bid.token, std::to_string(command.ttl.count())});
      command.fence == 0 ? out_.add({""}) : out_.add_number(command.fence);
      out_.add({bid.ticket});
      if (bid.kind == Kind::permit) {
        add_pool("p" + std::to_string(bid.permits) + ":", bid, "");
      } else {
        out_.add({bid.kind == Kind::shared ? "r" : std::to_string(bid.names.size())});
      }
    }
    out_.end();
  }

  void encode_renewals() {
    begin_script(renew_script);
    for (const Command& command : commands_) {
      for (std::size_t key = 0; key < command.bid->names.size(); ++key) {
        out_.add(
            {command.bid->token, std::to_string(command.ttl.count()), command.bid->kind == Kind::shared ? "r" : "w"});
      }
    }
    out_.end();
  }

  void encode_releases() {
    begin_script(release_script);
    out_.add({flag(batch_.listening)});
    for (const Command& command : commands_) {
      for (std::size_t key = 0; key < command.bid->names.size(); ++key) {
        out_.add({command.bid->token});
      }
    }
    std::size_t index = 0;
    for (const Command& command : commands_) {
      const Bid& bid = *command.bid;
      for (std::size_t key = 0; key < bid.names.size(); ++key) {
        ++index;
        if (!bid.ticket.empty() || bid.kind == Kind::permit) {
          out_.add({std::to_string(index), bid.ticket});
          bid.kind == Kind::permit ? add_pool("", bid, "") : out_.add({""});
          out_.add({flag(command.keep_waiting)});
        }
      }
    }
    out_.end();
  }

  const core::Batch& batch_;
  const std::vector<Command>& commands_;
  const core::Config& config_;
  Writer& out_;
};

}  // namespace

void encode(const core::Batch& batch, const core::Config& config, Writer& out) { Encoder(batch, config, out).encode(); }

}  // namespace redlock::redis
