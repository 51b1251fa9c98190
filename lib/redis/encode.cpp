#include <fmt/compile.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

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

std::string_view digits(const fmt::format_int& number) { return {number.data(), number.size()}; }

std::string_view letter_of(Kind kind) { return kind == Kind::shared ? "r" : "w"; }

std::int64_t count_keys(std::span<const Command> commands) {
  std::size_t keys = 0;
  for (const Command& command : commands) {
    keys += command.bid->key_count();
  }
  return static_cast<std::int64_t>(keys);
}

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
        out_.end({config_.key_prefix, first.bid->names.front(), "0", *first.bid->ticket,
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

  /// Adds one word: the start of the record, and then the version, the span and the deadline.
  void add_record_text(std::string_view token, const Command& command) {
    const core::Promise& promise = command.promise;
    out_.join({token, " ", digits(fmt::format_int(promise.version)), span_and_deadline(command)});
  }

  /// The commands of a batch mostly have the same, so the text is kept.
  std::string_view span_and_deadline(const Command& command) {
    const std::pair numbers(command.promise.span.count(), batch_.stored_deadline(command));
    if (std::exchange(ending_for_, numbers) != numbers) {
      ending_.clear();
      fmt::format_to(fmt::appender(ending_), FMT_COMPILE(" {} {}"), numbers.first, numbers.second);
    }
    return {ending_.data(), ending_.size()};
  }

  /// Calls `encode` for each run of commands that are `alike`. A script pays for every word that it is given, so what
  /// they have in common is sent once.
  template <class Alike, class Encode>
  void for_each_run(Alike alike, Encode encode) {
    for (auto first = commands_.begin(); first != commands_.end();) {
      const auto end = std::find_if_not(first + 1, commands_.end(), [&](const Command& each) {
        return std::tie(each.ttl, each.promise.span, each.promise.deadline, each.bid->kind, *each.bid->payload) ==
                   std::tie(first->ttl, first->promise.span, first->promise.deadline, first->bid->kind,
                            *first->bid->payload) &&
               alike(each, *first);
      });
      encode(std::span(std::exchange(first, end), end));
    }
  }

  /// Adds one word: the common start of a semaphore's keys, between two other parts.
  void add_pool(std::string_view before, const Bid& bid, std::string_view after) {
    out_.join({before, config_.key_prefix, core::side_namespace, "permit:", bid.names.front(), ":", after});
  }

  void add_keys(const Bid& bid) {
    if (bid.kind == Kind::permit) {
      for (const int place : *bid.places) {
        add_pool("", bid, std::to_string(place));
      }
      return;
    }
    for (const std::string& name : bid.names) {
      out_.join({config_.key_prefix, name});
    }
  }

  void begin_script(const Script& script) {
    out_.add({"EVALSHA", script.sha1});
    out_.add_number(count_keys(commands_));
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
      out_.end({command.bid->token, "NX", "PX", digits(fmt::format_int(command.ttl.count()))});
      if (uses_records_) {
        out_.add({"SET"});
        out_.join(
            {config_.key_prefix, core::side_namespace, "record:", config_.key_prefix, command.bid->names.front()});
        add_record_text(command.bid->token, command);
        out_.end({"NX"});
      }
    }
  }

  void encode_claims() {
    begin_script(claim_script);
    const auto alike = [](const Command& a, const Command& b) {
      return a.bid->kind != Kind::permit && a.bid->key_count() == b.bid->key_count() && a.fence == b.fence &&
             a.passes == b.passes && a.promise.version == b.promise.version;
    };
    for_each_run(alike, [&](std::span<const Command> run) {
      const Command& first = run.front();
      const Bid& bid = *first.bid;
      out_.add_number(std::ssize(run));
      out_.add_number(first.ttl.count());
      first.fence == 0 ? out_.add({""}) : out_.add_number(first.fence);
      out_.add({*bid.payload});
      out_.add_number(first.passes);
      if (bid.kind == Kind::permit) {
        add_pool(fmt::format("p{}:{}:{}:", bid.places->size(), bid.permits, flag(first.has_successor)), bid, "");
      } else {
        out_.add({bid.kind == Kind::shared ? "r" : std::to_string(bid.names.size())});
      }
      add_record_text("", first);
      out_.add_number(first.promise.deadline);
      for (const Command& command : run) {
        out_.add({command.bid->token, *command.bid->ticket});
      }
    });
    out_.end();
  }

  void encode_renewals() {
    begin_script(renew_script);
    for_each_run([](const Command&, const Command&) { return true; },
                 [&](std::span<const Command> run) {
                   const Command& first = run.front();
                   out_.add_number(count_keys(run));
                   out_.add_number(first.ttl.count());
                   out_.add({letter_of(first.bid->kind), *first.bid->payload, span_and_deadline(first)});
                   out_.add_number(first.promise.deadline);
                   for (const Command& command : run) {
                     for (std::size_t key = 0; key < command.bid->key_count(); ++key) {
                       out_.add({command.bid->token});
                       if (uses_records_) {
                         out_.add({digits(fmt::format_int(command.promise.version))});
                       }
                     }
                   }
                 });
    out_.end();
  }

  void encode_swaps() {
    begin_script(swap_script);
    for (const Command& command : commands_) {
      const Bid& bid = *command.bid;
      const auto& from = std::get<core::Swap>(*command.arguments);
      out_.add({std::to_string(bid.key_count()), from.token, letter_of(from.kind), bid.token, letter_of(bid.kind),
                std::to_string(command.ttl.count()), *bid.payload, flag(from.may_restore)});
      if (uses_records_) {
        add_record_text(bid.token, command);
        out_.add_number(command.promise.deadline);
      }
    }
    out_.end();
  }

  /// Visits each key that has a queue of its own, with its index in Lua. A lease's permits share one.
  template <class Visit>
  void for_each_place(Visit visit) const {
    std::size_t first = 1;
    for (const Command& command : commands_) {
      for (std::size_t name = 0; name < command.bid->names.size(); ++name) {
        visit(first + name, command, name == 0);
      }
      first += command.bid->key_count();
    }
  }

  void encode_releases() {
    begin_script(release_script);
    for (const Command& command : commands_) {
      for (std::size_t key = 0; key < command.bid->key_count(); ++key) {
        out_.add({command.bid->token});
      }
    }
    fmt::memory_buffer tickets;
    for_each_place([&](std::size_t index, const Command& command, bool /*is_first*/) {
      if (!command.bid->ticket.empty()) {
        fmt::format_to(fmt::appender(tickets), FMT_COMPILE("{} {} "), index, *command.bid->ticket);
      }
    });
    out_.add({{tickets.data(), tickets.size()}});
    for_each_place([&](std::size_t index, const Command& command, bool is_first) {
      const Bid& bid = *command.bid;
      const bool stays = command.keep_waiting && !bid.ticket.empty();
      const std::string_view passes = command.has_successor ? "passes" : "";
      const bool has_payload = is_first && !bid.payload.empty();
      if (bid.kind == Kind::permit || has_payload || stays || command.has_successor) {
        out_.add({std::to_string(index), stays ? "stays" : passes, flag(has_payload)});
        bid.kind == Kind::permit ? add_pool("", bid, "") : out_.add({""});
      }
    });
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
  fmt::basic_memory_buffer<char, 48> ending_;
  std::pair<std::int64_t, std::int64_t> ending_for_{-1, -1};
};

}  // namespace

void encode(const core::Batch& batch, const core::Config& config, Writer& out) { Encoder(batch, config, out).encode(); }

}  // namespace redlock::redis
