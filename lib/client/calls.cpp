#include "client/calls.hpp"

#include "client/access.hpp"
#include "client/core.hpp"
#include "client/driver.hpp"
#include "client/validate.hpp"
#include "protocol/explain.hpp"

namespace redlock::client {
namespace {

class CancelCall final : public Call {
 public:
  explicit CancelCall(protocol::Id target) : target_(target) {}

  void start(Driver& driver) override {
    driver.engine().cancel(target_, driver.now());
    driver.finish(id);
  }

 private:
  protocol::Id target_;
};

}  // namespace

AcquireCall::AcquireCall(Core& core, protocol::Request wanted, const LockOptions& options)
    : core_(core), owner_(core.weak_from_this()), request_(std::move(wanted)), began_(core.now()), stop_(options.stop) {
  if (auto checked = complete_request(request_, options, core.config()); !checked) {
    error = std::move(checked.error());
  }
  name_ = request_.names.empty() ? "" : request_.names.front();
}

AcquireCall::~AcquireCall() {
  if (lease_) {
    take_lease();
  }
}

void AcquireCall::Canceller::operator()() const { core.submit(std::make_unique<CancelCall>(call)); }

void AcquireCall::start(Driver& driver) {
  if (stop_.stop_requested()) {
    driver.finish(id, protocol::call_cancelled());
    return;
  }
  if (stop_.stop_possible()) {
    on_stop_.emplace(stop_, Canceller{.core = core_, .call = id});
  }
  started_ = true;
  driver.telemetry().on_acquire_started();
  // The terms stay behind, since moving numbers copies them.
  driver.engine().acquire(id, std::move(request_), driver.now());
}

std::shared_ptr<LeaseState> AcquireCall::grant(const protocol::Granted& granted, protocol::Instant now) {
  lease_ = std::make_shared<LeaseState>(granted, std::move(name_), request_.terms.stop_margin, now);
  return lease_;
}

void AcquireCall::end(Driver& driver) {
  on_stop_.reset();
  if (!started_) {
    driver.telemetry().on_acquire_started();
  }
  driver.telemetry().on_acquire_ended(lease_ ? lease_->name : name_, driver.now() - began_, error, contended);
}

void AcquireCall::deliver() {
  Result<Lease> result = error ? tl::unexpected(std::move(*error)) : take_lease();
  if (callback) {
    callback(std::move(result));
  }
}

Result<Lease> AcquireCall::take_lease() {
  std::shared_ptr<LeaseState> state = std::move(lease_);
  std::shared_ptr<Core> owner = owner_.lock();
  if (!owner || !state->claim()) {
    return tl::unexpected(protocol::client_closed());
  }
  Lease lease = Access::make_lease(std::move(owner), std::move(state));
  // The clock is read again here, since the result may have waited for an executor or for this thread.
  if (!lease.valid()) {
    return tl::unexpected(protocol::granted_too_late());
  }
  return lease;
}

ExtendCall::ExtendCall(Core& core, LeaseState& lease, protocol::Millis ttl) : lease_(lease.id), ttl_(ttl) {
  if (auto checked = check_ttl(ttl, core.config()); !checked) {
    error = std::move(checked.error());
  } else if (lease.remaining(core.now()) == protocol::Duration::zero()) {
    error = protocol::lease_lost();
  }
}

void ExtendCall::start(Driver& driver) { driver.engine().extend(id, lease_, ttl_, driver.now()); }

void ExtendCall::end(Driver& driver) {
  if (!error && !driver.is_held(lease_)) {
    error = protocol::lease_lost();
  }
}

ReleaseCall::ReleaseCall(std::shared_ptr<LeaseState> lease, protocol::Instant now)
    : lease_(std::move(lease)), at_(now), timing_(lease_->release(now)) {
  if (is_repeat()) {
    error = protocol::lease_lost();
  }
}

void ReleaseCall::start(Driver& driver) {
  if (timing_ == LeaseState::Release::after_loss) {
    driver.engine().expire(lease_->id, driver.now());
  }
  driver.engine().release(id, lease_->id, driver.now());
}

void ReleaseCall::end(Driver& driver) {
  if (!is_repeat()) {
    driver.telemetry().on_released(*lease_, at_, timing_ == LeaseState::Release::in_time, error);
    driver.forget(lease_->id);
  }
}

ReadyCall::ReadyCall(protocol::Millis timeout) : timeout_(timeout) {
  if (timeout < protocol::Millis::zero()) {
    error = Error(Errc::invalid_argument, "timeout is negative. Make it zero or more, or redlock::forever.");
  }
}

void ReadyCall::start(Driver& driver) { driver.engine().wait_ready(id, timeout_, driver.now()); }

void StatsCall::start(Driver& driver) {
  stats_ = driver.stats();
  driver.finish(id);
}

void CloseCall::start(Driver& driver) { driver.close(id); }

void CloseCall::end(Driver& driver) { driver.stop(); }

}  // namespace redlock::client
