#include "api/acquire_call.hpp"

#include <tuple>
#include <utility>

#include "api/access.hpp"
#include "api/validate.hpp"
#include "core/explain.hpp"
#include "core/holding.hpp"
#include "runtime/runtime.hpp"

namespace redlock::detail {

std::shared_ptr<AcquireCall> AcquireCall::make(const std::shared_ptr<Runtime>& runtime, core::Request request,
                                               const LockOptions& options) {
  const Result<void> checked = complete_request(request, options, runtime->config());
  auto call = fail_unless(checked, std::make_shared<AcquireCall>(std::move(request)));
  call->runtime_ = runtime.get();
  call->owner_ = runtime;
  call->stop_ = options.stop;
  return call;
}

void AcquireCall::begin() {
  Acquisition::begin();
  if (stop_.stop_requested()) {
    cancel();
  } else if (stop_.stop_possible()) {
    on_stop_ = std::make_unique<std::stop_callback<Cancel>>(stop_, Cancel{*runtime_, {self(), this}});
  }
}

void AcquireCall::Cancel::operator()() const {
  runtime.post(core::function_call([call = call](core::Context& /*context*/) { call->cancel(); }));
}

void AcquireCall::on_finished(core::Context& context) {
  on_stop_.reset();
  Acquisition::on_finished(context);
}

void AcquireCall::drop() {
  std::ignore = take_result();
  CallFor::drop();
}

Result<Lease> AcquireCall::take_value() {
  std::shared_ptr<core::Holding> holding = take_lease();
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

}  // namespace redlock::detail
