#include <utility>

#include "api/access.hpp"
#include "api/lease_call.hpp"
#include "api/validate.hpp"
#include "calls/explain.hpp"
#include "leases/holding.hpp"
#include "leases/release.hpp"
#include "leases/renewal.hpp"
#include "redlock/lease.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using core::Holding;
using detail::Runtime;

// The public header cannot name the core's types.
Holding& as_holding(const std::shared_ptr<void>& holding) { return *static_cast<Holding*>(holding.get()); }

core::Duration time_left(const std::shared_ptr<Runtime>& runtime, const std::shared_ptr<void>& holding) {
  return holding && !runtime->is_forked() ? as_holding(holding).state.remaining(runtime->now())
                                          : core::Duration::zero();
}

std::shared_ptr<core::VoidCall> extension(const std::shared_ptr<Runtime>& runtime, const std::shared_ptr<void>& holding,
                                          core::Millis ttl) {
  Result<void> checked = detail::check_ttl(ttl, runtime->config());
  if (checked && time_left(runtime, holding) == core::Duration::zero()) {
    checked = tl::unexpected(core::lease_lost());
  }
  return detail::fail_unless(
      checked, std::make_shared<core::Renewal>(std::static_pointer_cast<Holding>(holding), ttl, core::Origin::caller));
}

// Ends the lease. Only its first release frees anything, so only that one is exempt from the limit on calls.
std::pair<std::shared_ptr<core::VoidCall>, Runtime::Limit> end_lease(Runtime& runtime,
                                                                     const std::shared_ptr<void>& holding) {
  if (auto call = core::Release::of(std::static_pointer_cast<Holding>(holding), runtime.now())) {
    return {std::move(call), Runtime::Limit::none};
  }
  return {detail::fail_unless(tl::unexpected(core::lease_lost()), runtime.call_of([] {})), Runtime::Limit::applies};
}

}  // namespace

Lease::Lease(std::shared_ptr<Runtime> runtime, std::shared_ptr<void> holding) noexcept
    : runtime_(std::move(runtime)), holding_(std::move(holding)) {}

bool detail::Access::is_inherited(const Lease& lease) { return lease.runtime_ && lease.runtime_->is_forked(); }

std::stop_token detail::Access::first_to_hear_of_loss(const Lease& lease) {
  return lease.holding_ ? as_holding(lease.holding_).state.first_token() : std::stop_token();
}

Lease::Lease(Lease&& other) noexcept = default;

Lease& Lease::operator=(Lease&& other) noexcept {
  Lease taken(std::move(other));
  runtime_.swap(taken.runtime_);
  holding_.swap(taken.holding_);
  return *this;
}

Lease::~Lease() {  // NOLINT(bugprone-exception-escape): it fails only if memory has run out.
  if (holding_ && !as_holding(holding_).state.is_released()) {
    async_release({});
  }
}

const std::string& Lease::name() const noexcept {
  return holding_ ? as_holding(holding_).bid.names.front() : core::nothing<std::string>();
}

const std::string& Lease::token() const noexcept {
  return holding_ ? as_holding(holding_).bid.token : core::nothing<std::string>();
}

const std::vector<int>& Lease::permits() const noexcept {
  return holding_ ? *as_holding(holding_).bid.places : core::nothing<std::vector<int>>();
}

std::optional<std::int64_t> Lease::fence() const noexcept {
  return holding_ ? as_holding(holding_).fence : std::nullopt;
}

bool Lease::valid() const noexcept { return time_left(runtime_, holding_) > core::Duration::zero(); }

std::chrono::milliseconds Lease::remaining() const noexcept {
  return std::chrono::floor<std::chrono::milliseconds>(time_left(runtime_, holding_));
}

std::stop_token Lease::lost() const noexcept {
  return holding_ ? as_holding(holding_).state.lost_token() : std::stop_token();
}

Result<void> Lease::extend(std::chrono::milliseconds ttl) {
  return holding_ ? runtime_->wait_for(extension(runtime_, holding_, ttl)) : tl::unexpected(core::lease_lost());
}

void Lease::async_extend(std::chrono::milliseconds ttl, Callback<Result<void>> callback) {
  if (!holding_) {
    detail::report_moved_from(std::move(callback));
    return;
  }
  runtime_->submit(extension(runtime_, holding_, ttl), std::move(callback));
}

Result<void> Lease::release() {
  // In a stop callback, waiting for nodes that may be cut off would tie up a thread for each lease that is lost.
  if (!holding_ || (runtime_->is_signal_thread() && !valid())) {
    async_release({});
    return tl::unexpected(core::lease_lost());
  }
  const auto [call, limit] = end_lease(*runtime_, holding_);
  return runtime_->wait_for(call, limit);
}

void Lease::async_release(Callback<Result<void>> callback) {
  if (!holding_) {
    detail::report_moved_from(std::move(callback));
    return;
  }
  auto [call, limit] = end_lease(*runtime_, holding_);
  runtime_->submit(std::move(call), std::move(callback), limit);
}

}  // namespace redlock
