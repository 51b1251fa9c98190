#pragma once

#include <utility>

#include "base/time.hpp"

namespace redlock::core {

/// For how long a connection has given no sign of life. It is counted in ticks and not read from the clock, so that a
/// pause of this process does not look like the node's silence.
class Silence {
 public:
  void on_heard() { heard_ = true; }

  Duration tick(Duration interval) {
    length_ = std::exchange(heard_, false) ? Duration::zero() : length_ + interval;
    return length_;
  }

 private:
  Duration length_{};
  bool heard_ = false;
};

}  // namespace redlock::core
