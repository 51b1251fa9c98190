#pragma once

#include <vector>

#include "base/entropy.hpp"
#include "group/round.hpp"

namespace redlock::core {

/// Which of a semaphore's permits a caller asks for: any at first, and then those that the refusals show to be vacant.
class PermitChoice {
 public:
  /// Sets all the places of the bid.
  void fill(Bid& bid, Entropy& entropy);

  /// Picks the permits that are likeliest to be vacant on one quorum. Returns false if too few can be.
  bool choose_again(const Round& round, Entropy& entropy);

 private:
  std::vector<int> next_;
  std::vector<int>
      failed_;  ///< One permit of each refused attempt. None is asked for again, so the retries come to an end.
};

}  // namespace redlock::core
