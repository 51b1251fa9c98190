#pragma once

#include <map>
#include <string>

#include "group/round.hpp"

namespace redlock::core {

class Context;

/// For how long reservations have kept this client's callers from names or permits that stand open.
///
/// A waiter for several names reserves the open ones. If the holder that it waits for wants one of those too, neither
/// would ever move. No node can see that, so callers that have stalled for long enough pass the reservation. A stall
/// outlasts a call, since that holder may try again and again with a short wait.
class Stalls {
 public:
  /// Such a cycle needs a caller that holds a lease. A client with none may still act for a process that has one.
  static constexpr Millis patience_of_a_holder{1'000};
  static constexpr Millis patience_of_others{10'000};
  static constexpr Millis longest_patience{30'000};

  static constexpr std::size_t max_stalls = 10'000;
  static constexpr Millis memory{60'000};

  struct Pass {
    NodeTime reservation = 0;
    Instant from = never;
  };

  explicit Stalls(const Context& context) : context_(context) {}

  // `arrival` is that of the caller.

  void on_refusal(const Round& round, Instant arrival);
  Pass pass_for(const Bid& bid, Instant arrival) const;

  /// A claim that was allowed to pass has been granted.
  void on_passed(const Bid& bid);

 private:
  struct Stall {
    NodeTime reservation = 0;
    Instant since{};
    Instant passed_at = never;  ///< Callers that came before this pass too, and later ones stall afresh.
    int passes = 0;
  };

  bool is_forgotten() const;

  const Context& context_;
  std::map<std::string, Stall> by_line_;
  Instant last_refusal_{};
};

}  // namespace redlock::core
