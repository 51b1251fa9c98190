// Writes the commands of upkeep and of operators' calls, and passes those of locks on.

#include <string>
#include <variant>
#include <vector>

#include "base/assert.hpp"
#include "redis/check.hpp"
#include "redis/commands.hpp"
#include "redis/encoder.hpp"
#include "redis/probe.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using core::Command;
using core::Kind;
using core::Op;

/// For a command that is no lock's, and so has its batch to itself.
class SingleEncoder : Encoder {
 public:
  SingleEncoder(const core::Batch& batch, const core::Config& config, Writer& out) : Encoder(batch, config, out) {}

  void encode(const Command& command) {
    switch (batch_.op) {
      case Op::set:
      case Op::claim:
      case Op::renew:
      case Op::swap:
      case Op::release:
        REDLOCK_ASSERT(!core::is_lock_op(batch_.op));
        break;
      case Op::load_scripts:
        for (const Script* script : lock_scripts) {
          out_.end({"SCRIPT", "LOAD", script->source});
        }
        break;
      case Op::check_health:
        out_.end({"INFO"});
        out_.end({"TIME"});
        encode_check(std::get<core::Check>(*command.arguments), batch_.rules, config_, out_);
        break;
      case Op::sweep:
        encode_sweep(std::get<core::Sweep>(*command.arguments));
        break;
      case Op::revise:
        encode_revisions(std::get<std::vector<core::Revision>>(*command.arguments));
        break;
      case Op::read_clock:
        out_.end({"TIME"});
        break;
      case Op::read_expiry:
        out_.add({"PTTL"});
        add_keys(*command.bid);
        out_.end();
        break;
      case Op::watch:
        out_.add({"EVALSHA", watch_script.sha1, "0"});
        add_common_words();
        out_.end({config_.key_prefix, command.bid->names.front(), "0", *command.bid->ticket,
                  command.bid->kind == Kind::permit ? std::to_string(command.bid->permits) : ""});
        break;
      case Op::inspect:
      case Op::scan:
        batch_.op == Op::scan ? out_.add({"EVAL", scan_script.source, "0"})
                              : out_.add({"EVALSHA", inspect_script.sha1, "0"});
        add_common_words();
        out_.end({config_.key_prefix, command.bid->names.front(), std::to_string(command.cursor)});
        break;
      case Op::shorten:
        out_.add({"EVALSHA", shorten_script.sha1, std::to_string(command.bid->key_count())});
        add_keys(*command.bid);
        add_common_words();
        out_.end({command.bid->token, std::to_string(command.ttl.count())});
        break;
      case Op::probe:
        encode_probe(config_, out_);
        break;
    }
  }

 private:
  void encode_sweep(const core::Sweep& sweep) {
    out_.add({"EVALSHA", sweep_script.sha1, std::to_string(sweep.names.size())});
    for (const std::string& name : sweep.names) {
      out_.join({config_.key_prefix, name});
    }
    add_common_words();
    out_.end({std::to_string(batch_.rules.now), std::to_string(sweep.longest_span.count()),
              std::to_string(sweep.shortest_span.count()), std::to_string(sweep.span_life.count())});
  }

  void encode_revisions(const std::vector<core::Revision>& revisions) {
    out_.add({"EVALSHA", revise_script.sha1, "0"});
    add_common_words();
    out_.add_number(batch_.rules.now);
    for (const auto& [key, token, version, watched] : revisions) {
      out_.add({key, token, std::to_string(version), watched ? std::to_string(watched->count()) : ""});
    }
    out_.end();
  }
};

}  // namespace

void encode(const core::Batch& batch, const core::Config& config, Writer& out) {
  if (core::is_lock_op(batch.op)) {
    encode_locks(batch, config, out);
  } else {
    SingleEncoder(batch, config, out).encode(batch.commands.front());
  }
}

}  // namespace redlock::redis
