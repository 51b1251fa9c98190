#pragma once

#include <string>
#include <tl/expected.hpp>

namespace redlock::net {

struct Failure {
  std::string cause;
  bool lasting = false;  ///< It comes from a setting, so trying again will not help.
};

template <class T>
using Outcome = tl::expected<T, Failure>;

}  // namespace redlock::net
