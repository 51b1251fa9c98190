#pragma once

#include <thread>
#include <utility>

#include "calls/explain.hpp"
#include "redlock/callback.hpp"
#include "runtime/hooks.hpp"

namespace redlock::detail {

/// Fails an async call of a moved-from lease, which has no client, and so no executor.
template <class T>
void report_moved_from(Callback<Result<T>> callback) {
  if (callback) {
    std::thread([callback = std::move(callback)]() mutable {
      Hooks(Options{}).call_safely([&] { callback(tl::unexpected(core::lease_lost())); });
    }).detach();
  }
}

}  // namespace redlock::detail
