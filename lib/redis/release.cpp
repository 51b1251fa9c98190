// The arguments of release.lua and shorten.lua.

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "redis/commands.hpp"

namespace redlock::redis {
namespace {

// Visits each key that has a queue of its own, with its index in the script's KEYS and that of its name in the bid. A
// lease's permits share one queue.
template <class Visit>
void for_each_queue(const core::Batch& batch, Visit visit) {
  std::size_t first = 1;
  for (const core::Command& each : batch.commands) {
    const auto& release = std::get<command::Release>(each);
    for (std::size_t name = 0; name < release.bid->names.size(); ++name) {
      visit(first + name, release, name);
    }
    first += release.bid->key_count();
  }
}

}  // namespace

void encode(const command::Release& /*first*/, Encoder& encoder) {
  Writer& out = encoder.out;
  encoder.begin_lock_script(release_script);
  for (const core::Command& each : encoder.batch.commands) {
    const core::Bid& bid = *core::bid_of(each);
    for (std::size_t key = 0; key < bid.key_count(); ++key) {
      out.add({bid.token});
    }
  }

  fmt::memory_buffer tickets;
  for_each_queue(encoder.batch, [&](std::size_t index, const command::Release& release, std::size_t /*name*/) {
    if (!release.bid->ticket.empty()) {
      fmt::format_to(fmt::appender(tickets), FMT_COMPILE("{} {} "), index, *release.bid->ticket);
    }
  });
  out.add({{tickets.data(), tickets.size()}});

  // Most releases need nothing more, so only the others get these four words.
  for_each_queue(encoder.batch, [&](std::size_t index, const command::Release& release, std::size_t name) {
    const core::Bid& bid = *release.bid;
    const command::Waiting* const waiting = bid.ticket.empty() ? nullptr : release.waiting.get();
    const bool has_payload = name == 0 && !bid.payload.empty();
    if (bid.kind != core::Kind::permit && !has_payload && waiting == nullptr && !release.has_successor) {
      return;
    }
    out.add({std::to_string(index)});
    if (waiting == nullptr) {
      out.add({release.has_successor ? "passes" : ""});
    } else {
      waiting->name.empty() || waiting->name == bid.names.at(name) ? encoder.add_waiting(*waiting)
                                                                   : out.add({"leaves"});
    }
    out.add({Encoder::flag(has_payload)});
    bid.kind == core::Kind::permit ? encoder.add_pool(fmt::format("{}:{}:", bid.key_count(), bid.permits), bid, "")
                                   : out.add({""});
  });
  out.end();
}

void encode(const command::Shorten& shorten, Encoder& encoder) {
  encoder.out.add({"EVALSHA", shorten_script.sha1, std::to_string(shorten.bid->key_count())});
  encoder.add_keys(*shorten.bid);
  encoder.add_common_words();
  encoder.out.end({shorten.bid->token, std::to_string(shorten.ttl.count()), Encoder::flag(shorten.may_lengthen)});
}

std::optional<core::Vote> decode(const command::Shorten& /*shorten*/, const Value& value) {
  if (value.text != "y" && value.text != "n") {
    return std::nullopt;
  }
  return core::Vote{value.text == "y" ? core::Verdict::yes : core::Verdict::no};
}

}  // namespace redlock::redis
