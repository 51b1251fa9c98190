#pragma once

#include <stdexcept>
#include <type_traits>
#include <utility>

#include "redlock/client.hpp"

namespace redlock::bench {

/// Returns the value of a call that must succeed, and throws its error otherwise.
template <class T>
T checked(Result<T> result) {
  if (!result) {
    throw std::runtime_error(result.error().message());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

}  // namespace redlock::bench
