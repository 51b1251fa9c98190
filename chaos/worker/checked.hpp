#pragma once

#include <redlock/error.hpp>
#include <stdexcept>
#include <utility>

namespace chaos {

/// The value, or an exception with the error's message.
template <class T>
T checked(redlock::Result<T> result) {
  if (!result) {
    throw std::runtime_error(result.error().message());
  }
  return *std::move(result);
}

}  // namespace chaos
