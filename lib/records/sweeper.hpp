#pragma once

#include <chrono>
#include <vector>

#include "records/record_expiry.hpp"

namespace redlock::core {

/// Finds the records of dead holders, and gives them to `RecordExpiry`, so that they are gone before a caller meets
/// them.
///
/// A *sweep* asks a node's index for the leases that have missed a renewal, so a healthy lease costs it nothing. Sweeps
/// go with the health checks. That is too slow for short leases, so a client that holds some stores their span on the
/// nodes as the *pace*, and clients then sweep ten times per pace. Of a large fleet only a few do, which have a
/// *seat* on the node.
class Sweeper {
 public:
  /// The pause between a notice of a new pace and the sweep that follows it, which lets all the nodes' notices come.
  static constexpr Millis pause{20};

  /// The pause after a page that was full of dead holders. It outlasts the rest that sweep.lua gives the node.
  static constexpr Millis page_pause{14};

  /// However short the leases are, sweeps come no faster than this for their sake.
  static constexpr Millis fastest_pace{50};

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
    bool has_seat = false;
    Instant seat_asked_at = Instant::min();
  };

  Duration interval_for(Millis span) const;
  void want(NodeSet nodes, Instant at);

  NodeGroup& nodes_;
  RecordExpiry& expiry_;
  std::vector<Member> members_;
  NodeSet wanted_;
  Instant next_due_ = never;
  bool is_stopped_ = false;

  // The shortest of this client's own leases, and until when its sweeps announce that as the pace.
  Millis own_span_{};
  Instant own_span_until_ = Instant::min();
};

}  // namespace redlock::core
