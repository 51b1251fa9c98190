// Writes the commands of locks: consecutive SETs, or one script call for a whole batch.

#include <fmt/compile.h>

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "base/assert.hpp"
#include "redis/check.hpp"
#include "redis/encoder.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using core::Bid;
using core::Command;
using core::Kind;
using core::Op;

std::string_view letter_of(Kind kind) { return kind == Kind::shared ? "r" : "w"; }

std::int64_t count_keys(std::span<const Command> commands) {
  std::size_t keys = 0;
  for (const Command& command : commands) {
    keys += command.bid->key_count();
  }
  return static_cast<std::int64_t>(keys);
}

// A script pays for every word that it is given. So a run of commands on the same terms sends those once.

bool share_terms(const Command& a, const Command& b) {
  return std::tie(a.ttl, a.promise.span, a.promise.due, a.bid->kind, *a.bid->payload) ==
         std::tie(b.ttl, b.promise.span, b.promise.due, b.bid->kind, *b.bid->payload);
}

bool share_claim_terms(const Command& a, const Command& b) {
  return share_terms(a, b) && a.bid->kind != Kind::permit && a.bid->key_count() == b.bid->key_count() &&
         a.fence == b.fence && a.passes == b.passes && a.promise.version == b.promise.version;
}

/// Removes the first command and those after it that are `alike`, and returns them.
template <auto alike>
std::span<const Command> take_run(std::span<const Command>& commands) {
  std::size_t size = 1;
  while (size < commands.size() && alike(commands[size], commands.front())) {
    ++size;
  }
  return std::exchange(commands, commands.subspan(size)).first(size);
}

class LockEncoder : Encoder {
 public:
  LockEncoder(const core::Batch& batch, const core::Config& config, Writer& out)
      : Encoder(batch, config, out), commands_(batch.commands) {}

  void encode() {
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
      default:
        REDLOCK_ASSERT(core::is_lock_op(batch_.op));
    }
    if (batch_.rules.reads_stamp && core::is_vote(batch_.op)) {
      encode_memory_reading(batch_.rules, config_, out_);
    }
  }

 private:
  /// Adds one word: the text of a record. Without a token it is what a script puts behind each token.
  void add_record_text(std::string_view token, const Command& command) {
    const fmt::format_int version(command.promise.version);
    out_.join({token, " ", {version.data(), version.size()}, record_ending(command)});
  }

  /// The span, and 0 for the deadline, so that release 0.2.0 trusts no wall clock to end this lease either. The
  /// commands of a batch mostly have the same, so the text is kept.
  std::string_view record_ending(const Command& command) {
    if (std::exchange(ending_for_, command.promise.span) != command.promise.span) {
      ending_.clear();
      fmt::format_to(fmt::appender(ending_), FMT_COMPILE(" {} 0"), command.promise.span.count());
    }
    return {ending_.data(), ending_.size()};
  }

  void begin_script(const Script& script) {
    out_.add({"EVALSHA", script.sha1});
    out_.add_number(count_keys(commands_));
    for (const Command& command : commands_) {
      add_keys(*command.bid);
    }
    add_common_words();
  }

  void encode_index_entries() {
    if (uses_records_) {
      out_.add({"ZADD"});
      out_.join({config_.key_prefix, core::side_namespace, "records"});
      out_.add({"NX"});
      for (const Command& command : commands_) {
        out_.add_number(command.promise.due);
        add_keys(*command.bid);
      }
      out_.end();
    }
  }

  // The index is written before the records, in case the connection is cut among them. It is written again after them,
  // since the last holder's release can run in between and remove the entry.
  void encode_sets() {
    encode_index_entries();
    for (const Command& command : commands_) {
      out_.add({"SET"});
      add_keys(*command.bid);
      out_.add({command.bid->token, "NX", "PX"});
      out_.add_number(command.ttl.count());
      out_.end();
      if (uses_records_) {
        out_.add({"SET"});
        out_.join(
            {config_.key_prefix, core::side_namespace, "record:", config_.key_prefix, command.bid->names.front()});
        add_record_text(command.bid->token, command);
        out_.end({"NX"});
      }
    }
    encode_index_entries();
  }

  void encode_claims() {
    begin_script(claim_script);
    for (std::span<const Command> rest = commands_; !rest.empty();) {
      add_claims(take_run<share_claim_terms>(rest));
    }
    out_.end();
  }

  void add_claims(std::span<const Command> run) {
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
    out_.add_number(first.promise.due);
    for (const Command& command : run) {
      out_.add({command.bid->token, *command.bid->ticket});
    }
  }

  void encode_renewals() {
    begin_script(renew_script);
    for (std::span<const Command> rest = commands_; !rest.empty();) {
      add_renewals(take_run<share_terms>(rest));
    }
    out_.end();
  }

  void add_renewals(std::span<const Command> run) {
    const Command& first = run.front();
    out_.add_number(count_keys(run));
    out_.add_number(first.ttl.count());
    out_.add({letter_of(first.bid->kind), *first.bid->payload, record_ending(first)});
    out_.add_number(first.promise.due);
    for (const Command& command : run) {
      for (std::size_t key = 0; key < command.bid->key_count(); ++key) {
        out_.add({command.bid->token});
        if (uses_records_) {
          out_.add_number(static_cast<std::int64_t>(command.promise.version));
        }
      }
    }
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
        out_.add_number(command.promise.due);
      }
    }
    out_.end();
  }

  /// Visits each key that has a queue of its own, with its index in Lua. A lease's permits share one.
  template <class Visit>
  void for_each_queue(Visit visit) const {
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
    for_each_queue([&](std::size_t index, const Command& command, bool /*is_first*/) {
      if (!command.bid->ticket.empty()) {
        fmt::format_to(fmt::appender(tickets), FMT_COMPILE("{} {} "), index, *command.bid->ticket);
      }
    });
    out_.add({{tickets.data(), tickets.size()}});
    for_each_queue([&](std::size_t index, const Command& command, bool is_first) {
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

  const std::span<const Command> commands_;
  fmt::basic_memory_buffer<char, 48> ending_;
  core::Millis ending_for_{-1};
};

}  // namespace

void encode_locks(const core::Batch& batch, const core::Config& config, Writer& out) {
  LockEncoder(batch, config, out).encode();
}

}  // namespace redlock::redis
