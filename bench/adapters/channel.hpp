#pragma once

#include <chrono>
#include <optional>

#include "adapters/cycle.hpp"
#include "net/descriptor.hpp"

namespace redlock::bench {

/// One end of the socket between the harness and an adapter. A turn travels as its four numbers, and a report as a
/// count and that many cycles. Each number is 64 bits in the machine's order.
class Channel {
 public:
  explicit Channel(int descriptor) : socket_(descriptor) {}

  void send_turn(const Turn& turn) const;
  void send_report(const Cycles& cycles) const;

  /// Each gives nothing if the other end has gone, or has been silent for the time of `limit_wait`.
  std::optional<Turn> receive_turn() const;
  std::optional<Cycles> receive_report() const;

  void limit_wait(std::chrono::seconds limit) const;

 private:
  net::Descriptor socket_;
};

}  // namespace redlock::bench
