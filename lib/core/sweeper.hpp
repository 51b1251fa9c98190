#pragma once

#include "core/messages.hpp"

namespace redlock::core {

class Context;

/// Keeps the records of dead holders from piling up under names that nobody asks for again. A node drops those whose
/// deadline has passed, and reports the others, which go to the client's watch.
class Sweeper {
 public:
  /// The pause after a page that was full of dead holders. It leaves a node most of its time, however many records it
  /// has.
  static constexpr Millis pause{20};

  explicit Sweeper(Context& context) : context_(context) {}

  /// Asks the nodes for a page, unless they still owe one.
  void sweep(NodeSet nodes);
  void on_reply(Node node, const Reply& reply);

  Instant next_due() const { return next_due_; }

  /// Goes on with the nodes that have more.
  void act();

 private:
  Context& context_;
  NodeSet asked_;
  NodeSet unfinished_;
  Instant next_due_ = never;
};

}  // namespace redlock::core
