#pragma once

#include <string>
#include <vector>

#include "protocol/messages.hpp"
#include "protocol/time.hpp"

namespace redlock::protocol {

/// How a lease is kept.
struct Terms {
  Millis ttl{30'000};
  Millis stop_margin{3'000};
  Millis max_hold = Millis::max();
  bool auto_renew = true;
};

/// An acquire of any kind, already checked.
struct Request {
  Kind kind = Kind::exclusive;
  std::vector<std::string> names{};  ///< Sorted and distinct, without the key prefix.
  int permits = 0;
  Millis wait{};
  bool fenced = false;
  Terms terms{};
};

}  // namespace redlock::protocol
