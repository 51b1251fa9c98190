#pragma once

// How commands travel: in batches, on connections that the engine orders to be opened and closed.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "protocol/commands.hpp"
#include "redlock/expiry.hpp"

namespace redlock::core {

/// How a client wants all its commands run.
struct Rules {
  Expiry expiry = Expiry::classic;
  WallTime now = 0;          ///< Its wall clock, for the index of records.
  bool reads_stamp = false;  ///< Whether the node's `Memory` is read after votes and in health checks.
  std::uint64_t client = 0;  ///< Its id, under which the nodes count its health checks.
  Millis answer_time{100};   ///< How long it needs to answer a notice. A node keeps its ticket for that long.
};

/// Commands of one type that travel together: as consecutive SETs, or as one script call. There is at least one, and
/// only the commands of locks come in greater numbers.
struct Batch {
  NodeSet to{};
  bool listening = false;  ///< Whether the client hears notices from all these nodes.
  std::vector<Command> commands{};
  Rules rules{};
  std::uint64_t id = 0;  ///< The client's random id, plus the number of the batch.

  /// If the batch is one command that is too heavy for one call of its script: how many of its keys each call takes.
  /// Otherwise it is 0.
  std::size_t keys_per_script = 0;

  /// The encoder makes a batch of each of those *pieces*, and sets this in all but the first.
  bool is_later_piece = false;

  template <class C>
  bool is() const {
    return std::holds_alternative<C>(commands.front());
  }

  bool is_about_locks() const { return bid_of(commands.front()) != nullptr; }
  bool has_ballots() const { return ballot_of(commands.front()) != nullptr; }

  /// Whether records are read and written. An operator sees and frees them, whatever its own `expiry`.
  bool uses_records() const {
    if (is<command::Release>()) {
      return std::ranges::any_of(commands, [](const Command& each) { return bid_of(each)->may_have_records; });
    }
    return !has_ballots() || rules.expiry != Expiry::classic;
  }

  /// Whether its new records share one entry in the index, as redis/scripts/batches.lua describes. For fewer, that
  /// would cost a node more than it saves.
  bool is_listed() const {
    constexpr std::size_t fewest = 8;
    return commands.size() >= fewest && (is<command::Set>() || is<command::Claim>()) && uses_records();
  }
};

/// One node's answer to a whole batch.
struct BatchReply {
  /// One for each command, or only one if it is the same for all. That is the usual case, and replies are large.
  std::vector<Reply> replies{};

  Memory memory{};  ///< Set after a batch of ballots, if the rules ask for it.
};

/// Gives each of the batch's commands a reply of its own.
inline void spell_out(std::vector<Reply>& replies, const Batch& batch) {
  if (replies.size() < batch.commands.size()) {
    replies.resize(batch.commands.size(), Reply(replies.front()));
  }
}

/// A client has two connections to each node, since a subscribed one takes no commands. A `test` is a short-lived
/// third, which asks whether the node runs commands, and is answered with `on_test_answered` if it does.
enum class Purpose { commands, notices, test };

/// Something to do with a connection.
struct Order {
  enum class Action {
    open,       ///< Connect and log in. Answer with `on_opened` or `on_closed`.
    close,      ///< Drop it, and report nothing more of it.
    subscribe,  ///< Subscribe to both channels, perhaps again. Answer with `on_subscribed` or `on_closed`.
  };

  Action action{};
  Node node{};
  Purpose purpose{};
};

}  // namespace redlock::core
