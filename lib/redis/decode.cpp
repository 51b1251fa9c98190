#include <algorithm>
#include <array>
#include <optional>

#include "redis/commands.hpp"

namespace redlock::redis {
namespace {

using protocol::Batch;
using protocol::Command;
using protocol::Op;
using protocol::Reply;
using protocol::Verdict;
using Sink = std::function<void(Reply)>;

Reply decode_error(std::string_view error) {
  if (error.starts_with("NOSCRIPT")) {
    return {.verdict = Verdict::unloaded};
  }
  if (is_denial(error)) {
    return {.verdict = Verdict::denied,
            .text = "its ACL refused a command (" + printable(error) + "): grant the right"};
  }
  if (error.starts_with("READONLY")) {
    return {.verdict = Verdict::failed, .text = "it has become a replica (READONLY): list independent masters only"};
  }
  return {.verdict = Verdict::failed, .text = printable(error)};
}

bool decode_set(const redisReply& reply, const Sink& sink) {
  const bool granted = reply.type == REDIS_REPLY_STATUS && text_of(reply) == "OK";
  if (!granted && reply.type != REDIS_REPLY_NIL) {
    return false;
  }
  sink({.verdict = granted ? Verdict::yes : Verdict::no});
  return true;
}

std::optional<Reply> decode_claim(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_INTEGER && reply.integer == 1) {
    return Reply{.verdict = Verdict::yes};
  }
  constexpr std::array verdicts{Verdict::yes, Verdict::no, Verdict::queued, Verdict::low_fence};
  const auto fields = elements_of(reply);
  if (fields.size() < 2 || fields[0]->type != REDIS_REPLY_INTEGER || fields[1]->type != REDIS_REPLY_INTEGER ||
      fields[0]->integer < 1 || fields[0]->integer > std::ssize(verdicts)) {
    return std::nullopt;
  }
  // No fence reaches 2^53, and an expiry that far off is as good as none.
  const long long number = fields[1]->integer;
  return Reply{.verdict = verdicts[static_cast<std::size_t>(fields[0]->integer - 1)],
               .number = number >= 0 && number < (1LL << 53) - 1 ? number : -1,
               .text = std::string(fields.size() > 2 ? text_of(*fields[2]) : "")};
}

bool decode_claims(const Batch& batch, const redisReply& reply, const Sink& sink) {
  return elements_of(reply).size() == batch.commands.size() &&
         std::ranges::all_of(elements_of(reply), [&](const redisReply* element) {
           std::optional<Reply> claim = decode_claim(*element);
           if (claim) {
             sink(std::move(*claim));
           }
           return claim.has_value();
         });
}

// One letter per key. A command's verdict is the worst of its keys'.
bool decode_letters(const Batch& batch, const redisReply& reply, const Sink& sink) {
  std::string_view letters = text_of(reply);
  for (const Command& command : batch.commands) {
    const std::size_t keys = command.bid->keys.size();
    const std::string_view own = letters.substr(0, keys);
    if (own.size() < keys || own.find_first_not_of(batch.op == Op::renew ? "ynr" : "yn") != std::string_view::npos) {
      return false;
    }
    letters.remove_prefix(keys);
    if (own.find('n') != std::string_view::npos) {
      sink({.verdict = Verdict::no});
    } else {
      sink({.verdict = own.find('r') == std::string_view::npos ? Verdict::yes : Verdict::restored});
    }
  }
  return letters.empty();
}

}  // namespace

bool decode(const Batch& batch, const redisReply& reply, const Sink& sink) {
  if (reply.type == REDIS_REPLY_ERROR) {
    const Reply error = decode_error(text_of(reply));
    for (std::size_t i = 0; i < batch.commands.size() / reply_count(batch); ++i) {
      sink(error);
    }
    return true;
  }
  switch (batch.op) {
    case Op::set:
      return decode_set(reply, sink);
    case Op::claim:
      return decode_claims(batch, reply, sink);
    default:
      return decode_letters(batch, reply, sink);
  }
}

// Inside a script a denial is a plain ERR, whose wording depends on the version.
bool is_denial(std::string_view error) {
  return std::ranges::any_of(std::array{"NOPERM", "NOAUTH", "The user executing the script", "ACL failure"},
                             [&](const char* mark) { return error.find(mark) != std::string_view::npos; });
}

}  // namespace redlock::redis
