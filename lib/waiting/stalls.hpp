#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "base/clock.hpp"
#include "protocol/bid.hpp"

namespace redlock::core {

/// Breaks the deadlock that a queue can cause. Say that A holds x and asks for y, while B waits for both x and y. B's
/// ticket is older, so it *reserves* y, which is free, and A queues behind it. Now A waits for B, and B for A.
///
/// No node can see that cycle. So a client measures each *stall*: for how long one reservation has kept its callers
/// from a free name. Once its patience has run out, they may *pass* that reservation. A stall outlasts a call, since A
/// may ask again and again with a short wait.
class Stalls {
 public:
  /// A client that holds no lease is in no such cycle, unless it acts for another process that does. So it waits
  /// longer.
  static constexpr Millis patience_of_a_holder{1'000};
  static constexpr Millis patience_of_others{10'000};

  /// The patience doubles after each pass, up to this, so that B's names are free all at once in the end.
  static constexpr Millis longest_patience{30'000};

  static constexpr std::size_t max_stalls = 10'000;

  /// All stalls are forgotten when no reservation has refused a caller for this long.
  static constexpr Millis memory{60'000};

  /// The reservation that a caller may pass, and from when.
  struct Pass {
    NodeTime reservation = 0;
    Instant from = never;
  };

  explicit Stalls(const Clock& clock) : clock_(clock) {}

  /// A caller that arrived at `arrival` has been refused by this reservation alone.
  void on_refusal(const Bid& bid, NodeTime reservation, Instant arrival);

  Pass pass_for(const Bid& bid, Instant arrival, bool client_holds_a_lease) const;

  /// A claim that was allowed to pass has been granted.
  void on_passed(const Bid& bid);

 private:
  struct Stall {
    NodeTime reservation = 0;
    Instant since{};
    Instant passed_at = never;  ///< Callers that arrived before this pass too. Later ones begin a new stall.
    int passes = 0;
  };

  bool is_forgotten() const { return by_line_.empty() || clock_.now() > last_refusal_ + memory; }

  const Clock& clock_;
  std::map<std::string, Stall> by_line_;
  Instant last_refusal_{};
};

}  // namespace redlock::core
