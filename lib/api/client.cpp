#include "redlock/client.hpp"

#include <system_error>
#include <utility>

#include "api/access.hpp"
#include "api/lease_call.hpp"
#include "api/validate.hpp"
#include "locks/acquisition.hpp"
#include "locks/readiness.hpp"
#include "runtime/network.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using core::Kind;

// Builds an acquire call. If the arguments are invalid, the call is returned with its error already set.
auto acquisition(const std::shared_ptr<detail::Runtime>& runtime, core::Request request, const LockOptions& options) {
  const Result<void> checked = detail::complete_request(request, options, runtime->config());
  // Even a call that has failed allocates a list of its permits, so a bad count must not reach it.
  request.count = checked ? request.count : 0;
  auto call = std::make_shared<detail::LeaseCall<core::Acquisition>>(runtime, std::move(request));
  call->stop = options.stop;
  return detail::fail_unless(checked, std::move(call));
}

core::Request one_name(Kind kind, std::string_view name, int count = 1, int permits = 0) {
  return {.kind = kind, .names = core::Names(std::string(name)), .permits = permits, .count = count};
}

std::shared_ptr<core::Readiness> readiness(detail::Runtime& runtime, std::chrono::milliseconds timeout) {
  return detail::fail_unless(detail::check_timeout(timeout),
                             std::make_shared<core::Readiness>(runtime.engine().lock_parts(), timeout));
}

}  // namespace

Result<Client> detail::Access::open(const Options& options, const net::Resolver& resolver) {
  const auto addresses = address::parse_addresses(options.nodes);
  if (!addresses) {
    return tl::unexpected(addresses.error());
  }
  std::vector<std::string> labels;
  for (const address::Address& address : *addresses) {
    labels.push_back(address.label());
  }
  auto config = make_config(options, std::move(labels));
  if (!config) {
    return tl::unexpected(config.error());
  }
  try {
    return Client(Runtime::start(std::move(*config), network_transport(*addresses, options, resolver), options));
  } catch (const std::system_error& error) {
    return tl::unexpected(Error(Errc::unavailable, std::string("the client cannot start (") + error.what() +
                                                       "). Raise the limits on open files and threads."));
  }
}

Result<Client> Client::open(const Options& options) { return detail::Access::open(options, net::system_resolver); }

Client::Client(std::shared_ptr<detail::Runtime> runtime) noexcept : runtime_(std::move(runtime)) {}

Result<void> Client::wait_ready(std::chrono::milliseconds timeout) const {
  return runtime_->wait_for(readiness(*runtime_, timeout));
}

void Client::async_wait_ready(std::chrono::milliseconds timeout, Callback<Result<void>> callback) const {
  runtime_->submit(readiness(*runtime_, timeout), std::move(callback));
}

Result<Lease> Client::acquire(std::string_view name, const LockOptions& options) const {
  return runtime_->wait_for(acquisition(runtime_, one_name(Kind::exclusive, name), options));
}

void Client::async_acquire(std::string_view name, const LockOptions& options, Callback<Result<Lease>> callback) const {
  runtime_->submit(acquisition(runtime_, one_name(Kind::exclusive, name), options), std::move(callback));
}

Result<Lease> Client::acquire_all(std::vector<std::string> names, const LockOptions& options) const {
  return runtime_->wait_for(acquisition(runtime_, {.names = core::Names(std::move(names))}, options));
}

void Client::async_acquire_all(std::vector<std::string> names, const LockOptions& options,
                               Callback<Result<Lease>> callback) const {
  runtime_->submit(acquisition(runtime_, {.names = core::Names(std::move(names))}, options), std::move(callback));
}

Result<Lease> Client::acquire_shared(std::string_view name, const LockOptions& options) const {
  return runtime_->wait_for(acquisition(runtime_, one_name(Kind::shared, name), options));
}

void Client::async_acquire_shared(std::string_view name, const LockOptions& options,
                                  Callback<Result<Lease>> callback) const {
  runtime_->submit(acquisition(runtime_, one_name(Kind::shared, name), options), std::move(callback));
}

Result<Lease> Client::acquire_permit(std::string_view name, int permits, const LockOptions& options) const {
  return acquire_permits(name, 1, permits, options);
}

void Client::async_acquire_permit(std::string_view name, int permits, const LockOptions& options,
                                  Callback<Result<Lease>> callback) const {
  async_acquire_permits(name, 1, permits, options, std::move(callback));
}

Result<Lease> Client::acquire_permits(std::string_view name, int count, int permits, const LockOptions& options) const {
  return runtime_->wait_for(acquisition(runtime_, one_name(Kind::permit, name, count, permits), options));
}

void Client::async_acquire_permits(std::string_view name, int count, int permits, const LockOptions& options,
                                   Callback<Result<Lease>> callback) const {
  runtime_->submit(acquisition(runtime_, one_name(Kind::permit, name, count, permits), options), std::move(callback));
}

Stats Client::stats() const { return runtime_->stats(); }

void Client::close() const { runtime_->close(); }

}  // namespace redlock
