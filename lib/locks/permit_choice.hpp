#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/entropy.hpp"
#include "group/round.hpp"

namespace redlock::core {

/// Which of a semaphore's permits a caller asks for: any at first, and then those that the refusals show to be vacant.
class PermitChoice {
 public:
  /// Sets all the places of the bid.
  void fill(Bid& bid, Entropy& entropy);

  /// Makes the next attempt ask for these.
  void suggest(std::vector<int> permits) { next_ = std::move(permits); }

  /// After a refused claim or a poll: picks the `count` permits that are likeliest to be vacant on one quorum. Returns
  /// false if too few can be.
  bool choose_again(const Round& round, std::size_t count, Entropy& entropy);

 private:
  std::vector<int> next_;

  /// One permit of each refused attempt. None is asked for again, so the retries come to an end.
  std::vector<int> failed_;
};

/// The permits that a quorum has left vacant after it granted the round's claim, from a random one on.
std::vector<int> permits_left(const Round& round, Entropy& entropy);

}  // namespace redlock::core
