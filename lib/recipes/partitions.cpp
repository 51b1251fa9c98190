// `Partitions::run`. The engine's `PartitionWorker` does the work, and this passes on what it gains.

#include "redlock/partitions.hpp"

#include <memory>
#include <utility>

#include "api/access.hpp"
#include "api/call_loop.hpp"
#include "api/lease_call.hpp"
#include "api/validate.hpp"
#include "partitions/worker.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

/// Starts a worker, and asks it for one partition after another until it ends.
class GainLoop final : public detail::CallLoop<detail::LeaseCall<core::NextGain>> {
 public:
  GainLoop(const Client& client, const std::string& name, int count, const LockOptions& options,
           Callback<Partition> on_gain)
      : CallLoop(client), stop_(options.stop), on_gain_(std::move(on_gain)) {
    core::Request request{.kind = core::Kind::permit, .names = core::Names(name), .permits = count, .count = 1};
    const Result<void> checked = detail::complete_partition_request(request, options, runtime_->config());
    worker_ = std::make_shared<core::PartitionWorker>(runtime_->engine().lock_parts(), std::move(request));
    worker_->stop = stop_;
    runtime_->submit(detail::fail_unless(checked, worker_), {}, detail::Runtime::Limit::none);
  }

  // The worker still runs if `on_gain` has thrown out of `run`, or if an executor has dropped the pending call.
  ~GainLoop() override {  // NOLINT(bugprone-exception-escape): it fails only if memory has run out.
    runtime_->post(runtime_->call_of([worker = worker_] { worker->cancel(); }));
  }

 private:
  std::shared_ptr<detail::LeaseCall<core::NextGain>> next_call() override {
    end_ = std::stop_source();
    return std::make_shared<detail::LeaseCall<core::NextGain>>(runtime_, worker_, end_);
  }

  // A lease that has run out on its way here is `unavailable`, and the worker claims another.
  bool is_ended_by(const Error& error) const override { return error.code() != Errc::unavailable; }

  // A cancelled call has seen the worker end, so this thread may then read the worker's error.
  Result<void> outcome_of(const Error& error) const override {
    return CallLoop::outcome_of(error.code() == Errc::cancelled ? worker_->error.value() : error);
  }

  void pass_on(Lease gain) override {
    Partition partition = detail::Access::make_partition(std::move(gain), stop_, std::move(end_));
    if (partition.valid() && on_gain_) {
      on_gain_(std::move(partition));
    }
  }

  std::stop_token stop_;
  Callback<Partition> on_gain_;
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
