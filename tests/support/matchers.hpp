#pragma once

// Assertions on results that print the error's message when they fail.

#include <gtest/gtest.h>

#include <string_view>

#include "redlock/error.hpp"

namespace redlock::support {

template <class T>
::testing::AssertionResult succeeded(const Result<T>& result) {
  if (result) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << to_string(result.error().code()) << ": " << result.error().message();
}

/// The message must contain `words`.
template <class T>
::testing::AssertionResult failed_with(const Result<T>& result, Errc code, std::string_view words = {}) {
  if (result) {
    return ::testing::AssertionFailure() << "it succeeded";
  }
  const Error& error = result.error();
  return ::testing::AssertionResult(error.code() == code && error.message().find(words) != std::string::npos)
         << to_string(error.code()) << ": " << error.message();
}

}  // namespace redlock::support
