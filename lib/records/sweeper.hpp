#pragma once

#include <chrono>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "records/record_expiry.hpp"

namespace redlock::core {

/// Finds the records of dead holders, and gives them to `RecordExpiry`, so that they are gone before a caller meets
/// them.
///
/// A *sweep* asks a node's index for the leases that have missed a renewal, so a healthy lease costs it nothing. Sweeps
/// go with the health checks. That is too slow for short leases, so a client that holds some stores their span on the
/// nodes as the *pace*, and every client then sweeps ten times per pace.
class Sweeper {
 public:
  /// The pause between two sweeps that ask for names. It leaves a node most of its time, however many callers are
  /// refused.
  static constexpr Millis pause{20};

  /// The pause after a page that was full of dead holders. It outlasts the rest that sweep.lua gives the node.
  static constexpr Millis page_pause{85};

  /// However short the leases are, sweeps come no faster than this for their sake.
  static constexpr Millis fastest_pace{50};

  static constexpr std::size_t max_names = 500;

  Sweeper(NodeGroup& nodes, RecordExpiry& expiry)
      : nodes_(nodes), expiry_(expiry), members_(nodes.config().nodes.size()) {}

  /// When a lease with this span counts as overdue. Its renewal is due after a third of the span. The next sweep may
  /// take a tenth more, so the watch begins within half the span.
  static constexpr Millis overdue_after(Millis span) { return span * 38 / 100; }

  void sweep(NodeSet nodes);
  void on_swept(Node node, const Swept& swept);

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

  /// For a client that closes, which has no time left to watch what a sweep would find.
  void stop() { is_stopped_ = true; }

 private:
  struct Member {
    Instant since = never;             ///< The start of the latest unbroken run of sweeps.
    Instant next_by = Instant::min();  ///< The run is broken if no reply has come by then.
    Instant next_page = Instant::min();
    Duration interval = std::chrono::hours(1);
  };

  Duration interval_for(Millis span) const;
  void want(NodeSet nodes, Instant at);
  void send(NodeSet nodes, std::vector<std::string> names);

  NodeGroup& nodes_;
  RecordExpiry& expiry_;
  std::vector<Member> members_;
  std::set<std::string> names_;
  NodeSet wanted_;
  Instant next_due_ = never;
  Instant last_look_ = Instant::min();
  bool is_stopped_ = false;

  // The shortest of this client's own leases, and until when its sweeps announce that as the pace.
  Millis own_span_{};
  Instant own_span_until_ = Instant::min();
};

}  // namespace redlock::core
