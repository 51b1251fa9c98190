#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

#include "client/call.hpp"
#include "client/lease_state.hpp"
#include "protocol/request.hpp"
#include "redlock/lease.hpp"
#include "redlock/options.hpp"
#include "redlock/stats.hpp"

namespace redlock::client {

class Core;

/// A call whose result is a `T`.
template <class T>
class CallFor : public Call {
 public:
  using Value = T;

  bool has_callback() const override { return static_cast<bool>(callback); }

  Callback<Result<T>> callback;
};

class VoidCall : public CallFor<void> {
 public:
  void deliver() override { callback(error ? tl::unexpected(std::move(*error)) : Result<void>()); }
};

class AcquireCall final : public CallFor<Lease> {
 public:
  /// `wanted` has its kind, names and permits.
  AcquireCall(Core& core, protocol::Request wanted, const LockOptions& options);

  /// A lease that was never delivered is released.
  ~AcquireCall() override;

  void start(Driver& driver) override;
  void end(Driver& driver) override;
  void deliver() override;
  bool has_callback() const override { return true; }
  bool adds_load() const override { return true; }

  std::shared_ptr<LeaseState> grant(const protocol::Granted& granted, protocol::Instant now);

  bool contended = false;

 private:
  struct Canceller {
    Core& core;
    protocol::Id call;
    void operator()() const;
  };

  Result<Lease> take_lease();

  Core& core_;  ///< Alive until `end`.
  std::weak_ptr<Core> owner_;
  protocol::Request request_;
  std::string name_;
  protocol::Instant began_;
  std::stop_token stop_;
  std::optional<std::stop_callback<Canceller>> on_stop_;
  std::shared_ptr<LeaseState> lease_;
  bool started_ = false;
};

class ExtendCall final : public VoidCall {
 public:
  ExtendCall(Core& core, LeaseState& lease, protocol::Millis ttl);

  void start(Driver& driver) override;
  void end(Driver& driver) override;
  bool adds_load() const override { return true; }

 private:
  protocol::Id lease_;
  protocol::Millis ttl_;
};

class ReleaseCall final : public VoidCall {
 public:
  /// Ends the lease at once, on the caller's thread.
  ReleaseCall(std::shared_ptr<LeaseState> lease, protocol::Instant now);

  /// Whether the lease had been released before, so that nothing is left to do.
  bool is_repeat() const { return timing_ == LeaseState::Release::repeated; }

  void start(Driver& driver) override;
  void end(Driver& driver) override;

 private:
  std::shared_ptr<LeaseState> lease_;
  protocol::Instant at_;
  LeaseState::Release timing_;
};

class ReadyCall final : public VoidCall {
 public:
  explicit ReadyCall(protocol::Millis timeout);

  void start(Driver& driver) override;
  bool adds_load() const override { return true; }

 private:
  protocol::Millis timeout_;
};

class StatsCall final : public CallFor<Stats> {
 public:
  void start(Driver& driver) override;
  void deliver() override { callback(error ? tl::unexpected(std::move(*error)) : Result<Stats>(std::move(stats_))); }

 private:
  Stats stats_;
};

/// The last call that the I/O thread takes.
class CloseCall final : public Call {
 public:
  void start(Driver& driver) override;
  void end(Driver& driver) override;
};

}  // namespace redlock::client
