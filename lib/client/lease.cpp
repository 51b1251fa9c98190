#include "redlock/lease.hpp"

#include <thread>
#include <utility>

#include "client/calls.hpp"
#include "client/core.hpp"
#include "protocol/explain.hpp"

namespace redlock {
namespace {

const std::string& nothing() {
  static const std::string empty;
  return empty;
}

// A moved-from lease has no client, and so no executor.
void report_lost(Callback<Result<void>> callback) {
  if (callback) {
    std::thread([callback = std::move(callback)]() mutable {
      client::Hooks(Options{}).shield([&] { callback(tl::unexpected(protocol::lease_lost())); });
    }).detach();
  }
}

protocol::Duration exact_remaining(const std::shared_ptr<client::Core>& core,
                                   const std::shared_ptr<client::LeaseState>& state) {
  return state && !core->is_forked() ? state->remaining(core->now()) : protocol::Duration::zero();
}

}  // namespace

Lease::Lease(std::shared_ptr<client::Core> core, std::shared_ptr<client::LeaseState> state) noexcept
    : core_(std::move(core)), state_(std::move(state)) {}

Lease::Lease(Lease&& other) noexcept = default;

Lease& Lease::operator=(Lease&& other) noexcept {
  Lease taken(std::move(other));
  core_.swap(taken.core_);
  state_.swap(taken.state_);
  return *this;
}

Lease::~Lease() {  // NOLINT(bugprone-exception-escape): it fails only if memory has run out.
  if (state_ && !state_->is_released()) {
    async_release({});
  }
}

const std::string& Lease::name() const noexcept { return state_ ? state_->name : nothing(); }

const std::string& Lease::token() const noexcept { return state_ ? state_->bid->token : nothing(); }

std::optional<std::int64_t> Lease::fence() const noexcept { return state_ ? state_->fence : std::nullopt; }

bool Lease::valid() const noexcept { return exact_remaining(core_, state_) > protocol::Duration::zero(); }

std::chrono::milliseconds Lease::remaining() const noexcept {
  return std::chrono::floor<std::chrono::milliseconds>(exact_remaining(core_, state_));
}

std::stop_token Lease::lost() const noexcept { return state_ ? state_->lost_signal.get_token() : std::stop_token(); }

Result<void> Lease::extend(std::chrono::milliseconds ttl) {
  if (!state_) {
    return tl::unexpected(protocol::lease_lost());
  }
  return core_->wait_for(std::make_unique<client::ExtendCall>(*core_, *state_, ttl));
}

void Lease::async_extend(std::chrono::milliseconds ttl, Callback<Result<void>> callback) {
  if (!state_) {
    report_lost(std::move(callback));
    return;
  }
  core_->submit(std::make_unique<client::ExtendCall>(*core_, *state_, ttl), std::move(callback));
}

Result<void> Lease::release() {
  if (!state_) {
    return tl::unexpected(protocol::lease_lost());
  }
  // The result is known, and waiting for nodes that may be cut off would delay the signals of other leases.
  if (core_->is_signal_thread() && !valid()) {
    async_release({});
    return tl::unexpected(protocol::lease_lost());
  }
  return core_->wait_for(std::make_unique<client::ReleaseCall>(state_, core_->now()));
}

void Lease::async_release(Callback<Result<void>> callback) {
  if (!state_) {
    report_lost(std::move(callback));
    return;
  }
  core_->submit(std::make_unique<client::ReleaseCall>(state_, core_->now()), std::move(callback));
}

}  // namespace redlock
