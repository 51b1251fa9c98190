#include "redlock/client.hpp"

#include <system_error>
#include <utility>

#include "client/access.hpp"
#include "client/calls.hpp"
#include "client/core.hpp"
#include "client/network.hpp"
#include "client/validate.hpp"

namespace redlock {
namespace {

using client::AcquireCall;
using client::Core;
using protocol::Kind;

std::unique_ptr<AcquireCall> call_for(Core& core, std::vector<std::string> names, const LockOptions& options) {
  return std::make_unique<AcquireCall>(core, protocol::Request{.names = std::move(names)}, options);
}

std::unique_ptr<AcquireCall> call_for(Core& core, Kind kind, std::string_view name, const LockOptions& options,
                                      int permits = 0) {
  protocol::Request request{.kind = kind, .permits = permits};
  request.names.emplace_back(name);
  return std::make_unique<AcquireCall>(core, std::move(request), options);
}

}  // namespace

Result<Client> client::Access::open(const Options& options, const net::Resolver& resolver) {
  const auto addresses = redis::parse_addresses(options.nodes);
  if (!addresses) {
    return tl::unexpected(addresses.error());
  }
  std::vector<std::string> labels;
  for (const redis::Address& address : *addresses) {
    labels.push_back(address.label());
  }
  auto config = make_config(options, std::move(labels));
  if (!config) {
    return tl::unexpected(config.error());
  }
  try {
    return Client(Core::start(std::move(*config), network_transport(*addresses, options, resolver), options));
  } catch (const std::system_error& error) {
    return tl::unexpected(Error(Errc::unavailable, std::string("the client cannot start (") + error.what() +
                                                       "). Raise the limits on open files and threads."));
  }
}

Result<Client> Client::open(const Options& options) { return client::Access::open(options, net::system_resolver); }

Client::Client(std::shared_ptr<Core> core) noexcept : core_(std::move(core)) {}

Result<void> Client::wait_ready(std::chrono::milliseconds timeout) const {
  return core_->wait_for(std::make_unique<client::ReadyCall>(timeout));
}

void Client::async_wait_ready(std::chrono::milliseconds timeout, Callback<Result<void>> callback) const {
  core_->submit(std::make_unique<client::ReadyCall>(timeout), std::move(callback));
}

Result<Lease> Client::acquire(std::string_view name, const LockOptions& options) const {
  return core_->wait_for(call_for(*core_, Kind::exclusive, name, options));
}

void Client::async_acquire(std::string_view name, const LockOptions& options, Callback<Result<Lease>> callback) const {
  core_->submit(call_for(*core_, Kind::exclusive, name, options), std::move(callback));
}

Result<Lease> Client::acquire_all(std::vector<std::string> names, const LockOptions& options) const {
  return core_->wait_for(call_for(*core_, std::move(names), options));
}

void Client::async_acquire_all(std::vector<std::string> names, const LockOptions& options,
                               Callback<Result<Lease>> callback) const {
  core_->submit(call_for(*core_, std::move(names), options), std::move(callback));
}

Result<Lease> Client::acquire_shared(std::string_view name, const LockOptions& options) const {
  return core_->wait_for(call_for(*core_, Kind::shared, name, options));
}

void Client::async_acquire_shared(std::string_view name, const LockOptions& options,
                                  Callback<Result<Lease>> callback) const {
  core_->submit(call_for(*core_, Kind::shared, name, options), std::move(callback));
}

Result<Lease> Client::acquire_permit(std::string_view name, int permits, const LockOptions& options) const {
  return core_->wait_for(call_for(*core_, Kind::permit, name, options, permits));
}

void Client::async_acquire_permit(std::string_view name, int permits, const LockOptions& options,
                                  Callback<Result<Lease>> callback) const {
  core_->submit(call_for(*core_, Kind::permit, name, options, permits), std::move(callback));
}

Stats Client::stats() const { return core_->stats(); }

void Client::close() const { core_->close(); }

}  // namespace redlock
