#pragma once

// Every C function that can fail runs its body through `guarded`, `writing` or `giving`, so that no exception leaves
// it.

#include <exception>
#include <type_traits>
#include <utility>

#include "c/arguments.hpp"
#include "c/results.hpp"

namespace redlock::c {

/// Runs `body`, which returns nothing or a `Result<void>`, and turns its failure or exception into a C error.
template <class Body>
redlock_error* guarded(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return nullptr;
    } else {
      const Result<void> result = body();
      return result ? nullptr : to_c(result.error());
    }
  } catch (const std::exception& exception) {
    return to_c(exception);
  }
}

/// Like `guarded`, for a `body` that returns a C value. It writes that to `output`, or zero if `body` throws.
template <class Output, class Body>
redlock_error* writing(Output* output, Body body) noexcept {
  return guarded([&] {
    given(output, "the output") = {};
    *output = body();
  });
}

/// Like `guarded`, for a `body` that returns a `Result` with a value. It writes that to `output`, or zero on failure.
template <class Output, class Body>
redlock_error* giving(Output* output, Body body) noexcept {
  return guarded([&]() -> Result<void> {
    given(output, "the output") = {};
    auto result = body();
    if (!result) {
      return tl::unexpected(std::move(result.error()));
    }
    *output = to_c(std::move(*result));
    return {};
  });
}

/// `giving` leaves zero after an error, which the caller could mistake for the descriptor of standard input.
template <class Body>
redlock_error* giving_descriptor(int* fd, Body body) noexcept {
  redlock_error* const error = giving(fd, std::move(body));
  if (error && fd) {
    *fd = -1;
  }
  return error;
}

/// Makes a C++ callback that converts its result and passes it to the C callback.
template <class Output>
auto calling(void (*callback)(void*, redlock_error*, Output), void* user) {
  return [callback = &given(callback, "the callback"), user](auto result) {
    Output output{};
    redlock_error* const error = giving(&output, [&] { return std::move(result); });
    callback(user, error, output);
  };
}

/// Like `calling`, for a watch's `on_change` or a run's `on_gain`, which is given a plain value and not a `Result`.
template <class Output>
auto calling_with_each(void (*callback)(void*, redlock_error*, Output), void* user) {
  return [pass_on = calling(callback, user)]<class T>(T change) { pass_on(Result<T>(std::move(change))); };
}

inline auto calling(redlock_done_callback callback, void* user) {
  return [callback = &given(callback, "the callback"), user](Result<void> result) {
    callback(user, guarded([&] { return std::move(result); }));
  };
}

}  // namespace redlock::c
