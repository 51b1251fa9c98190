#pragma once

#include <set>
#include <string>
#include <vector>

#include "protocol/commands.hpp"

namespace redlock::core {

class Context;

/// Finds the records that this client's `Watch` should follow, so that a dead holder's is gone before a caller meets
/// it.
///
/// The nodes' index says which leases have missed a renewal, so a healthy lease costs a sweep nothing. Sweeps go with
/// the health checks. Leases that are too short for that pace are announced by their clients, and everybody then sweeps
/// ten times per span.
class Sweeper {
 public:
  /// The pause between two looks at names. It leaves a node most of its time, however many refusals there are.
  static constexpr Millis pause{20};

  /// The pause after a page that was full of dead holders. It outlasts the rest that sweep.lua gives the node.
  static constexpr Millis page_pause{85};

  /// However short the leases are, sweeps come no faster than this for their sake.
  static constexpr Millis fastest_pace{50};

  static constexpr std::size_t max_names = 500;

  Sweeper(Context& context, std::size_t nodes) : context_(context), members_(nodes) {}

  /// When a lease with this span has missed its renewal, which is due after a third. With a tenth more until the next
  /// sweep, the watch begins within half the span.
  static constexpr Millis overdue_after(Millis span) { return span * 38 / 100; }

  void sweep(NodeSet nodes);
  void on_reply(Node node, const Reply& reply);

  /// This client is asking the nodes to keep a lease for this long.
  void on_promise(Millis span);

  /// The node says that shorter leases have come into use.
  void on_pace_notice(Node node);

  /// Has the next sweep read the records of a name. A plain SET that is refused does not return them.
  void look_at(const std::string& name, NodeSet nodes);

  /// Whether this client has swept the node for so long, and without a break, that it has had the chance to watch a
  /// record with this span.
  bool has_swept_for(Node node, Millis span) const;

  Instant next_due() const { return next_due_; }

  /// Sends the sweeps that cannot wait for the next health check.
  void act();

 private:
  struct Member {
    Instant since = never;             ///< The start of the latest unbroken run of sweeps.
    Instant next_by = Instant::min();  ///< The run is broken if no reply has come by then.
    Instant next_page = Instant::min();
    Duration pace = std::chrono::hours(1);
  };

  Duration pace_for(Millis span) const;
  void want(NodeSet nodes, Instant at);
  void send(NodeSet nodes, std::vector<std::string> names);

  Context& context_;
  std::vector<Member> members_;
  std::set<std::string> names_;
  NodeSet wanted_;
  Instant next_due_ = never;
  Instant last_look_ = Instant::min();

  // The shortest of this client's own leases, and until when its sweeps announce that.
  Millis own_span_{};
  Instant own_span_until_ = Instant::min();
};

}  // namespace redlock::core
