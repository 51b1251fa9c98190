// `Partitions::run`. The engine's `PartitionWorker` does the work, and this passes on what it gains.

#include "redlock/partitions.hpp"

#include <memory>
#include <utility>

#include "api/access.hpp"
#include "api/lease_call.hpp"
#include "api/validate.hpp"
#include "partitions/worker.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

/// Starts a worker, and asks it for one partition after another until it ends. An async loop is owned by its pending
/// call, and keeps the client open.
class GainLoop : public std::enable_shared_from_this<GainLoop> {
 public:
  GainLoop(const Client& client, const std::string& name, int count, const LockOptions& options,
           Callback<Partition> on_gain)
      : runtime_(detail::Access::share_of(client)), stop_(options.stop), on_gain_(std::move(on_gain)) {
    core::Request request{.kind = core::Kind::permit, .names = core::Names(name), .permits = count, .count = 1};
    const Result<void> checked = detail::complete_partition_request(request, options, runtime_->config());
    worker_ = std::make_shared<core::PartitionWorker>(runtime_->engine().lock_parts(), std::move(request));
    worker_->stop = stop_;
    runtime_->submit(detail::fail_unless(checked, worker_), {}, detail::Runtime::Limit::none);
  }

  GainLoop(const GainLoop&) = delete;
  GainLoop& operator=(const GainLoop&) = delete;

  // The worker still runs if `on_gain` has thrown out of `run`, or if an executor has dropped the pending call.
  ~GainLoop() {  // NOLINT(bugprone-exception-escape): it fails only if memory has run out.
    runtime_->post(runtime_->call_of([worker = worker_] { worker->cancel(); }));
  }

  Result<void> run() {
    for (;;) {
      Result<Lease> gain = runtime_->wait_for(next_gain(), detail::Runtime::Limit::none);
      if (ends_run(gain)) {
        return outcome_of(gain.error());
      }
      pass_on(std::move(gain));
    }
  }

  void start(Callback<Result<void>> on_done) {
    on_done_ = std::move(on_done);
    wait();
  }

 private:
  std::shared_ptr<detail::LeaseCall<core::NextGain>> next_gain() {
    end_ = std::stop_source();
    return std::make_shared<detail::LeaseCall<core::NextGain>>(runtime_, worker_, end_);
  }

  // A lease that has run out on its way here is `unavailable`, and the worker claims another.
  static bool ends_run(const Result<Lease>& gain) { return !gain && gain.error().code() != Errc::unavailable; }

  // A cancelled call has seen the worker end, so this thread may then read the worker's error.
  Result<void> outcome_of(const Error& error) const {
    const Error& cause = error.code() == Errc::cancelled ? worker_->error.value() : error;
    return cause.code() == Errc::cancelled ? Result<void>() : tl::unexpected(cause);
  }

  void pass_on(Result<Lease> gain) {
    if (!gain) {
      return;
    }
    Partition partition = detail::Access::make_partition(std::move(*gain), stop_, std::move(end_));
    if (partition.valid() && on_gain_) {
      on_gain_(std::move(partition));
    }
  }

  void wait() {
    runtime_->submit(
        next_gain(), [self = shared_from_this()](Result<Lease> gain) { self->on_result(std::move(gain)); },
        detail::Runtime::Limit::none);
  }

  void on_result(Result<Lease> gain) {
    if (!ends_run(gain)) {
      // The run goes on even if the callback throws.
      const std::shared_ptr<GainLoop> go_on(this, [](GainLoop* self) { self->wait(); });
      pass_on(std::move(gain));
    } else if (on_done_) {
      on_done_(outcome_of(gain.error()));
    }
  }

  std::shared_ptr<detail::Runtime> runtime_;
  std::stop_token stop_;
  Callback<Partition> on_gain_;
  Callback<Result<void>> on_done_;
  std::shared_ptr<core::PartitionWorker> worker_;
  std::stop_source end_{std::nostopstate};  ///< That of the partition which the pending call brings.
};

}  // namespace

Partition detail::Access::make_partition(Lease lease, const std::stop_token& stop, std::stop_source end) {
  const int index = lease.permits().front();
  return {Term(std::move(lease), stop, std::move(end)), index};
}

Partitions::Partitions(const Client& client, std::string name, int count, LockOptions options)
    : client_(client), name_(std::move(name)), count_(count), options_(std::move(options)) {}

Result<void> Partitions::run(Callback<Partition> on_gain) const {
  return GainLoop(client_, name_, count_, options_, std::move(on_gain)).run();
}

void Partitions::async_run(Callback<Partition> on_gain, Callback<Result<void>> callback) const {
  std::make_shared<GainLoop>(client_, name_, count_, options_, std::move(on_gain))->start(std::move(callback));
}

}  // namespace redlock
