#pragma once

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "protocol/batch.hpp"
#include "protocol/config.hpp"
#include "redis/resp.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {

/// One batch that is being written, and the words that the commands of several types have in common.
class Encoder {
 public:
  Encoder(const core::Batch& to_write, const core::Config& settings, Writer& writer)
      : batch(to_write), config(settings), out(writer), uses_records(to_write.uses_records()) {}

  const core::Batch& batch;
  const core::Config& config;
  Writer& out;
  const bool uses_records;

  using Commands = std::span<const core::Command>;

  static std::string_view flag(bool value) { return value ? "1" : "0"; }

  static std::int64_t count_keys(Commands commands) {
    std::size_t keys = 0;
    for (const core::Command& command : commands) {
      keys += core::bid_of(command)->key_count();
    }
    return static_cast<std::int64_t>(keys);
  }

  /// A script pays for every word that it is given. So this splits the batch into *runs* of commands that are `alike`,
  /// for `add_run` to send their common terms once.
  template <class C, class Alike, class AddRun>
  void for_each_run(Alike alike, AddRun add_run) const {
    for (Commands rest = batch.commands; !rest.empty();) {
      const C& first = std::get<C>(rest.front());
      std::size_t size = 1;
      while (size < rest.size() && alike(first, std::get<C>(rest[size]))) {
        ++size;
      }
      add_run(first, std::exchange(rest, rest.subspan(size)).first(size));
    }
  }

  static bool share_terms(const core::Ballot& a, const core::Ballot& b) {
    return std::tie(a.ttl, a.promise.span, a.promise.due, a.bid->kind, *a.bid->payload) ==
           std::tie(b.ttl, b.promise.span, b.promise.due, b.bid->kind, *b.bid->payload);
  }

  /// Begins the call of a script that has the keys of all the batch's bids.
  void begin_lock_script(const Script& script) {
    out.add({"EVALSHA", script.sha1});
    out.add_number(count_keys(batch.commands));
    for (const core::Command& command : batch.commands) {
      add_keys(*core::bid_of(command));
    }
    add_common_words();
  }

  /// Adds the three words of common.lua.
  void add_common_words() {
    add_side_key("");
    if (batch.is<core::command::Claim>() || batch.is<core::command::Release>()) {
      const fmt::format_int time(batch.rules.answer_time.count());
      out.join({flag(batch.listening), " ", {time.data(), time.size()}, " ", config.owner});
    } else {
      out.add({""});
    }
    out.add({flag(uses_records)});
  }

  /// Adds the word that `parse_waiter` reads in queue.lua.
  void add_waiting(const core::command::Waiting& waiting) {
    const fmt::format_int rest(waiting.rest.count());
    const fmt::format_int absence(waiting.absence.count());
    const fmt::format_int callers(waiting.callers);
    out.join({{rest.data(), rest.size()},
              " ",
              {absence.data(), absence.size()},
              " ",
              {callers.data(), callers.size()},
              waiting.lets_others_pass ? " y" : " n"});
  }

  void add_key(std::string_view name) { out.join({config.key_prefix, name}); }
  void add_side_key(std::string_view name) { out.join({config.key_prefix, keys::side, name}); }

  /// Adds one word: the common start of a semaphore's keys, between two other parts.
  void add_pool(std::string_view before, const core::Bid& bid, std::string_view after) {
    out.join({before, config.key_prefix, keys::side, keys::permit, bid.names.front(), ":", after});
  }

  void add_keys(const core::Bid& bid) {
    if (bid.kind == core::Kind::permit) {
      for (const int place : *bid.places) {
        add_pool("", bid, std::to_string(place));
      }
      return;
    }
    for (const std::string& name : bid.names) {
      add_key(name);
    }
  }

  /// Adds one word: the text of a record, and any `more` fields. With no token, it is what a script puts behind each
  /// token.
  void add_record_text(std::string_view token, const core::Promise& promise, std::string_view more = {}) {
    const fmt::format_int version(promise.version);
    out.join({token, " ", {version.data(), version.size()}, record_ending(promise), more});
  }

  /// A batch's id, as the nodes store it.
  static std::string text_of_batch(std::uint64_t id) { return fmt::format(FMT_COMPILE("{:016x}"), id); }

  /// Adds one word: the first key of each of the batch's commands, behind its length and a colon.
  void add_listed_keys() {
    fmt::memory_buffer keys;
    for (const core::Command& command : batch.commands) {
      const std::string& name = core::bid_of(command)->names.front();
      fmt::format_to(fmt::appender(keys), FMT_COMPILE("{}:{}{}"), config.key_prefix.size() + name.size(),
                     config.key_prefix, name);
    }
    out.add({{keys.data(), keys.size()}});
  }

  /// The last two fields of a record: its span, and a deadline of 0, which tells release 0.2.0 not to end the lease by
  /// a wall clock. The commands of a batch mostly have the same span, so the text is kept for the next.
  std::string_view record_ending(const core::Promise& promise) {
    if (std::exchange(ending_for_, promise.span) != promise.span) {
      ending_.clear();
      fmt::format_to(fmt::appender(ending_), FMT_COMPILE(" {} 0"), promise.span.count());
    }
    return {ending_.data(), ending_.size()};
  }

 private:
  fmt::basic_memory_buffer<char, 48> ending_;
  core::Millis ending_for_{-1};
};

}  // namespace redlock::redis
