// The calls of `Lease` and `Client` that hand a lock over.

#include <algorithm>
#include <utility>

#include "api/handle.hpp"
#include "api/lease_call.hpp"
#include "api/validate.hpp"
#include "locks/handover.hpp"
#include "redlock/client.hpp"

namespace redlock {
namespace {

using core::Handover;
using core::Millis;
using detail::Runtime;
using Goal = Handover::Goal;

class DetachCall final : public core::CallFor<std::string, Handover> {
 public:
  DetachCall(Runtime& runtime, const std::shared_ptr<void>& holding)
      : CallFor(runtime.engine().lock_parts(), Goal::detach, std::static_pointer_cast<core::Holding>(holding),
                runtime.now()) {}

 private:
  Result<std::string> take_value() override { return detail::write_handle(handle()); }
};

class RenewCall final : public core::CallFor<Millis, Handover> {
 public:
  template <class... Args>
  explicit RenewCall(const std::shared_ptr<Runtime>& runtime, Args&&... args)
      : CallFor(runtime->engine().lock_parts(), std::forward<Args>(args)...), clock_(runtime) {}

 private:
  // The validity is computed on delivery, since the result may have waited for an executor or for the caller's thread.
  Result<Millis> take_value() override {
    const std::shared_ptr<const Runtime> clock = clock_.lock();
    if (!clock) {
      return tl::unexpected(core::client_closed());
    }
    const Millis left = std::chrono::floor<Millis>(valid_until() - clock->now());
    return left > Millis::zero() ? Result<Millis>(left) : tl::unexpected(core::granted_too_late());
  }

  std::weak_ptr<const Runtime> clock_;
};

/// A call that ends with its error, and leaves the lease alone.
class RefusedDowngrade final : public core::CallFor<Lease> {
 public:
  explicit RefusedDowngrade(Runtime& runtime) : CallFor(runtime.engine().dispatcher()) {
    error.emplace(Errc::invalid_argument, "only a writer can be downgraded. Keep this lease as it is, or release it.");
  }

 private:
  void advance() override {}
  Result<Lease> take_value() override { return tl::unexpected(core::lease_lost()); }
};

bool is_writer(const std::shared_ptr<void>& holding) {
  return static_cast<const core::Holding*>(holding.get())->bid.kind == LockKind::exclusive;
}

auto downgrade_call(const std::shared_ptr<Runtime>& runtime, const std::shared_ptr<void>& holding) {
  return std::make_shared<detail::LeaseCall<Handover>>(
      runtime, Goal::downgrade, std::static_pointer_cast<core::Holding>(holding), runtime->now());
}

template <class Call>
std::shared_ptr<Call> call_with_handle(const std::shared_ptr<Runtime>& runtime, Goal goal, std::string_view text,
                                       LockOptions options) {
  const Result<core::Handle> read = detail::read_handle(text);
  const core::Handle handle = read.value_or(core::Handle{});
  const core::Bid& bid = handle.bid;
  options.ttl = options.ttl.value_or(std::min(handle.ttl, runtime->config().max_ttl));
  options.payload = options.payload.empty() || goal == Goal::renew ? *bid.payload : options.payload;
  const int count = static_cast<int>(bid.places->size());
  core::Request request{.kind = bid.kind, .names = bid.names, .permits = count, .count = count};
  Result<void> checked =
      read ? detail::complete_request(request, options, runtime->config()) : tl::unexpected(read.error());
  if (checked && options.fenced && !handle.fence) {
    checked = tl::unexpected(Error(Errc::invalid_argument,
                                   "fenced is set, but the handle's lease has no fence. Unset it, or set it for the "
                                   "acquire."));
  }
  auto call = std::make_shared<Call>(runtime, goal, handle, std::move(request));
  call->stop = options.stop;
  return detail::fail_unless(checked, std::move(call));
}

constexpr auto adoption = call_with_handle<detail::LeaseCall<Handover>>;
constexpr auto handle_renewal = call_with_handle<RenewCall>;

}  // namespace

// Detaching and downgrading end a lease, so like a release they are exempt from the limit on pending calls.

Result<std::string> Lease::detach() {
  return holding_ ? runtime_->wait_for(std::make_shared<DetachCall>(*runtime_, holding_), Runtime::Limit::none)
                  : tl::unexpected(core::lease_lost());
}

void Lease::async_detach(Callback<Result<std::string>> callback) {
  if (holding_) {
    runtime_->submit(std::make_shared<DetachCall>(*runtime_, holding_), std::move(callback), Runtime::Limit::none);
  } else {
    detail::report_moved_from(std::move(callback));
  }
}

Result<Lease> Lease::downgrade() {
  if (!holding_) {
    return tl::unexpected(core::lease_lost());
  }
  return is_writer(holding_) ? runtime_->wait_for(downgrade_call(runtime_, holding_), Runtime::Limit::none)
                             : runtime_->wait_for(std::make_shared<RefusedDowngrade>(*runtime_));
}

void Lease::async_downgrade(Callback<Result<Lease>> callback) {
  if (!holding_) {
    detail::report_moved_from(std::move(callback));
  } else if (is_writer(holding_)) {
    runtime_->submit(downgrade_call(runtime_, holding_), std::move(callback), Runtime::Limit::none);
  } else {
    runtime_->submit(std::make_shared<RefusedDowngrade>(*runtime_), std::move(callback));
  }
}

Result<Lease> Client::adopt(std::string_view handle, const LockOptions& options) const {
  return runtime_->wait_for(adoption(runtime_, Goal::adopt, handle, options));
}

void Client::async_adopt(std::string_view handle, const LockOptions& options, Callback<Result<Lease>> callback) const {
  runtime_->submit(adoption(runtime_, Goal::adopt, handle, options), std::move(callback));
}

Result<Millis> Client::renew(std::string_view handle, const LockOptions& options) const {
  return runtime_->wait_for(handle_renewal(runtime_, Goal::renew, handle, options));
}

void Client::async_renew(std::string_view handle, const LockOptions& options, Callback<Result<Millis>> callback) const {
  runtime_->submit(handle_renewal(runtime_, Goal::renew, handle, options), std::move(callback));
}

}  // namespace redlock
