#pragma once

#include <memory>
#include <thread>
#include <tuple>
#include <utility>

#include "api/access.hpp"
#include "calls/explain.hpp"
#include "leases/holding.hpp"
#include "redlock/callback.hpp"
#include "redlock/lease.hpp"
#include "runtime/hooks.hpp"
#include "runtime/runtime.hpp"

namespace redlock::detail {

/// An acquisition or a hand-over whose result is a `Lease`.
template <class Base>
class LeaseCall final : public core::CallFor<Lease, Base> {
 public:
  template <class... Args>
  explicit LeaseCall(const std::shared_ptr<Runtime>& runtime, Args&&... args)
      : LeaseCall::CallFor(runtime->engine().lock_parts(), std::forward<Args>(args)...), owner_(runtime) {}

  /// A granted lease is delivered even if there is no callback, so that it is released. The release cannot be left to
  /// the I/O thread, which must never hold a share of the runtime.
  bool needs_delivery() const override { return !this->error || this->callback; }

  void drop() override {
    std::ignore = this->take_result();
    this->callback = {};
  }

 private:
  Result<Lease> take_value() override {
    std::shared_ptr<core::Holding> holding = this->take_lease();
    std::shared_ptr<Runtime> owner = owner_.lock();
    if (!owner || !holding->state.claim()) {
      return tl::unexpected(core::client_closed());
    }
    Lease lease = Access::make_lease(std::move(owner), std::move(holding));
    // The clock is read again here, since the result may have waited for an executor or for this thread.
    if (!lease.valid()) {
      return tl::unexpected(core::granted_too_late());
    }
    return lease;
  }

  std::weak_ptr<Runtime> owner_;
};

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
