#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "group/node_group.hpp"
#include "protocol/grant_notice.hpp"
#include "protocol/shared_numbers.hpp"

namespace redlock::core {

/// A waiter's claims that may *stand* on the nodes, where a release can grant them. The notice of such a grant is a
/// late yes to the claim that it names, so a hand-over takes one round trip.
///
/// A node may have granted a claim that it had refused, so these claims share one token, and are *open* until the
/// clean-up of that token goes to every node. After that nothing counts for the token, since the clean-up can run at
/// any time.
class StandingClaims {
 public:
  /// A waiter that freezes while its claim stands costs the others what a frozen holder does, so this is short.
  static constexpr Millis longest{shared_numbers::longest_stand_ms};

  /// Claims stand for this long after the caller's first, and after each notice, so a long wait adds no work to a poll.
  /// It also bounds the age of the token, whose time the reports give as the start of the lease.
  static constexpr Millis longest_run = 2 * longest;

  struct Win {
    Instant start;  ///< When the claim was sent. The nodes set their keys later, so the lease counts from here.
    NodeTime fence;
  };

  explicit StandingClaims(const NodeGroup& nodes) : nodes_(nodes) {}

  /// The caller is new, or has been told that its turn is near.
  void expect_turn() { expects_turn_until_ = nodes_.now() + longest_run; }

  /// For how long a claim that is sent now should stand, which may be 0.
  Millis span_for(const Bid& bid, Millis ttl) const;

  bool is_open() const { return opened_at_ != never; }

  /// Whether another claim would stand, and may have the same token.
  bool may_go_on() const { return is_worth_standing() && nodes_.now() < after(opened_at_, longest_run); }

  /// Whether a release that is sent now will surely find the latest claim standing.
  bool is_fresh() const { return nodes_.now() < fresh_until_; }

  /// The round is of a claim that stands.
  void on_claim(const Round& round);

  /// The notice is for the token of the open claims.
  void on_notice(Node node, const GrantNotice& notice);

  /// `latest` is the round of the latest claim. Returns the claim that a quorum has granted, if there is one.
  std::optional<Win> count(const Round& latest);

  /// Since when some node is known to have the token in its key, or `never`.
  Instant has_keys_since() const { return has_keys_since_; }

  void close();

 private:
  struct Claim {
    std::uint64_t version = 0;
    Instant start;
    NodeTime proposal = 0;
    NodeSet voters;                                    ///< Those that have sent no notice yet.
    std::vector<std::pair<NodeTime, NodeSet>> grants;  ///< Each fence, and the nodes that have accepted it.

    void add(NodeTime fence, NodeSet nodes);
  };

  bool is_worth_standing() const {
    return nodes_.now() < expects_turn_until_ && nodes_.quorum().is_met_by(nodes_.listening());
  }

  const NodeGroup& nodes_;

  /// The latest claim, and the one before it, which a release can still grant while the latest is on its way.
  std::array<Claim, 2> claims_;

  Instant opened_at_ = never;
  Instant fresh_until_ = Instant::min();
  Instant expects_turn_until_ = Instant::min();
  Instant has_keys_since_ = never;
};

}  // namespace redlock::core
