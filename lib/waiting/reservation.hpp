#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include "group/round.hpp"

namespace redlock::core {

/// How a caller for several names or permits waits. Its ticket *reserves* those that are free, or others would take
/// each in turn and starve it. But that can deadlock: A holds x and asks for y, while B waits for both and reserves y.
///
/// So B reserves for a quarter of a second, and then lets others pass. Each time that this costs it its turn, it
/// reserves again, for four times as long.
class Reservation {
 public:
  static constexpr Millis first_span{250};
  static constexpr Millis longest_span{30'000};

  /// Notes what is in the way of a refused claim or poll.
  void on_refusal(const Bid& bid, const Round& round, Instant now);

  /// A claim with all the bid's keys is about to leave. Only such a claim can begin or end a reservation.
  void on_claim(const Bid& bid, Instant now);

  /// How the caller waits. `callers` is left to it.
  command::Waiting waiting(const Bid& bid) const;

  /// When such a claim is due.
  Instant next_change() const { return next_change_; }

  /// The index of the name to poll, or nothing if none is known to be in the way.
  std::optional<std::size_t> obstacle() const { return obstacle_; }

 private:
  bool is_behind_other_name(const Bid& bid, const Round& round);
  bool is_behind_only_newcomers(const Bid& bid, const Round& round) const;

  bool lets_others_pass_ = false;
  Millis span_ = first_span;
  Instant next_change_ = never;
  std::chrono::system_clock::time_point ended_at_;  ///< The end of the last span, in the cluster time that tokens have.
  std::optional<std::size_t> obstacle_;
};

}  // namespace redlock::core
