#include <array>
#include <deque>
#include <vector>

#include "redis/commands.hpp"
#include "redis/scripts.hpp"

namespace redlock::redis {
namespace {

using protocol::Batch;
using protocol::Bid;
using protocol::Command;
using protocol::Kind;
using protocol::Op;

// An EVALSHA with every key of a batch. Each script says at its top what its arguments are.
class ScriptCall {
 public:
  ScriptCall(const Script& script, const Batch& batch, std::string_view side_prefix) {
    words_.reserve(8 + (6 * batch.commands.size()));
    words_ = {"EVALSHA", script.sha1, ""};
    for (const Command& command : batch.commands) {
      words_.insert(words_.end(), command.bid->keys.begin(), command.bid->keys.end());
    }
    words_[2] = keep(std::to_string(words_.size() - 3));
    words_.push_back(side_prefix);
  }

  void add(std::initializer_list<std::string_view> arguments) { words_.insert(words_.end(), arguments); }
  std::string_view keep(std::string text) { return kept_.emplace_back(std::move(text)); }
  void append_to(std::string& bytes) const { append_command(bytes, words_); }

 private:
  std::vector<std::string_view> words_;
  std::deque<std::string> kept_;
};

std::string_view flag(bool value) { return value ? "1" : "0"; }

std::string shape_of(const Bid& bid) {
  switch (bid.kind) {
    case Kind::shared:
      return "r";
    case Kind::permit:
      return "p" + std::to_string(bid.permits) + ":" + bid.pool;
    default:
      return std::to_string(bid.keys.size());
  }
}

void encode_sets(const Batch& batch, std::string& bytes) {
  for (const Command& command : batch.commands) {
    const std::string ttl = std::to_string(command.ttl.count());
    append_command(
        bytes, std::array<std::string_view, 6>{"SET", command.bid->keys.front(), command.bid->token, "NX", "PX", ttl});
  }
}

void encode_claims(const Batch& batch, std::string_view side_prefix, std::string& bytes) {
  ScriptCall call(claim_script, batch, side_prefix);
  call.add({flag(batch.listening)});
  for (const Command& command : batch.commands) {
    const Bid& bid = *command.bid;
    call.add({bid.token, call.keep(std::to_string(command.ttl.count())),
              command.fence == 0 ? "" : call.keep(std::to_string(command.fence)), bid.ticket,
              call.keep(shape_of(bid))});
  }
  call.append_to(bytes);
}

void encode_renewals(const Batch& batch, std::string_view side_prefix, std::string& bytes) {
  ScriptCall call(renew_script, batch, side_prefix);
  for (const Command& command : batch.commands) {
    const std::string_view ttl = call.keep(std::to_string(command.ttl.count()));
    for (std::size_t key = 0; key < command.bid->keys.size(); ++key) {
      call.add({command.bid->token, ttl, command.bid->kind == Kind::shared ? "r" : "w"});
    }
  }
  call.append_to(bytes);
}

void encode_releases(const Batch& batch, std::string_view side_prefix, std::string& bytes) {
  ScriptCall call(release_script, batch, side_prefix);
  call.add({flag(batch.listening)});
  for (const Command& command : batch.commands) {
    for (std::size_t key = 0; key < command.bid->keys.size(); ++key) {
      call.add({command.bid->token});
    }
  }
  std::size_t index = 0;
  for (const Command& command : batch.commands) {
    const Bid& bid = *command.bid;
    for (std::size_t key = 0; key < bid.keys.size(); ++key) {
      ++index;
      if (!bid.ticket.empty() || !bid.pool.empty()) {
        call.add({call.keep(std::to_string(index)), bid.ticket, bid.pool, flag(command.keep_waiting)});
      }
    }
  }
  call.append_to(bytes);
}

}  // namespace

void encode(const Batch& batch, std::string_view side_prefix, std::string& bytes) {
  switch (batch.op) {
    case Op::set:
      encode_sets(batch, bytes);
      break;
    case Op::claim:
      encode_claims(batch, side_prefix, bytes);
      break;
    case Op::renew:
      encode_renewals(batch, side_prefix, bytes);
      break;
    case Op::release:
      encode_releases(batch, side_prefix, bytes);
      break;
  }
}

std::size_t reply_count(const Batch& batch) { return batch.op == Op::set ? batch.commands.size() : 1; }

}  // namespace redlock::redis
