#include "partitions/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "protocol/keys.hpp"

namespace redlock::core {
namespace {

// Nothing wakes the worker when a lease is lost or released, so it looks this often.
constexpr Millis look_interval{200};

constexpr Millis pause_after_failure{500};
constexpr Millis report_interval{60'000};

/// Keeps the count's lease of a worker that has ended for as long as any of its partitions drains, so that no worker
/// with another count starts meanwhile.
class Drain final : public Machine {
 public:
  Drain(std::shared_ptr<Holding> count, std::vector<std::shared_ptr<Holding>> partitions)
      : count_(std::move(count)), partitions_(std::move(partitions)) {}

  void advance() override {
    if (std::ranges::any_of(partitions_, &Holding::still_held)) {
      dispatcher().scheduler.wake_at(*this, dispatcher().clock.now() + look_interval);
    } else {
      close();
    }
  }

  void close() override {
    release_own(count_);
    dispatcher().scheduler.retire(*this);
  }

 private:
  Dispatcher& dispatcher() const { return count_->keeper.dispatcher; }

  std::shared_ptr<Holding> count_;
  std::vector<std::shared_ptr<Holding>> partitions_;
};

}  // namespace

PartitionWorker::PartitionWorker(const LockParts& parts, Request request)
    : VoidCall(parts.leases.dispatcher),
      parts_(parts),
      partition_(std::move(request)),
      first_wait_(std::exchange(partition_.wait, Millis::max())),
      first_outage_wait_(std::exchange(partition_.outage_wait, std::nullopt)) {}

void PartitionWorker::begin() { join_by_ = after(now(), first_wait_); }

void PartitionWorker::advance() {
  std::optional<Error> failure = share_.update();
  if (!failure && now() >= next_try_) {
    failure = join();
  }
  if (const auto& refusal = count_check_.refusal() ? count_check_.refusal() : membership_.refusal()) {
    finish(refusal);
    return;
  }
  if (failure && !goes_on_after(std::move(*failure))) {
    return;
  }

  Instant next = now() + look_interval;
  if (const std::optional<Standing>& standing = membership_.standing(); !standing) {
    // It keeps what it has, which is better than leaving those partitions with no owner.
    share_.stop_claiming();
  } else if (standing->rank >= max_workers) {
    finish(Error(Errc::overloaded, fmt::format("{} has {} workers already, which is the most. Run fewer, or split the "
                                               "partitions over several names.",
                                               quoted(partition_.names.front()), max_workers)));
    return;
  } else if (now() >= next_try_) {
    join_by_ = never;
    first_outage_wait_.reset();
    share_.resize(standing->share_of(static_cast<std::size_t>(partition_.permits)));
    next = std::min(next, record_watch_.advance(*standing));
  }
  if (listener_ != nullptr && share_.has_gains()) {
    dispatcher_.scheduler.wake(*listener_);
  }
  wake_at(count_check_.next_try() > now() ? std::min(next, count_check_.next_try()) : next);
}

// A worker whose count's lease has been lost, as in a long pause, hands on all that it has, and leaves until it
// has been checked again.
std::optional<Error> PartitionWorker::join() {
  std::optional<Error> failure = count_check_.advance(readers_request(keys::partition_count));
  if (count_check_.has_passed()) {
    return membership_.advance(readers_request(keys::partition_workers));
  }
  membership_.leave();
  share_.resize(0);
  return failure;
}

Request PartitionWorker::readers_request(std::string_view ending) const {
  Terms terms = partition_.terms;
  terms.max_hold = Millis::max();
  return {.kind = Kind::shared,
          .names = Names(partition_.names.front() + std::string(ending)),
          .wait = join_by_ == never ? Millis::max() : std::chrono::ceil<Millis>(std::max(join_by_, now()) - now()),
          .terms = std::move(terms),
          .payload = std::to_string(partition_.permits),
          .outage_wait = first_outage_wait_};
}

// An operator or time can mend any failure, so the worker goes on unless its caller has set a limit.
bool PartitionWorker::goes_on_after(Error failure) {
  if (now() >= join_by_ || (first_outage_wait_ && failure.code() == Errc::unavailable)) {
    finish(std::move(failure));
    return false;
  }
  next_try_ = now() + pause_after_failure;
  if (now() >= next_report_) {
    next_report_ = now() + report_interval;
    parts_.journal.log(LogLevel::error,
                       fmt::format("the worker for the partitions of {} met a failure, and goes on: {}",
                                   quoted(partition_.names.front()), failure.message()));
  }
  return true;
}

// The others hear first that this worker has left, so that they are waiting when its partitions are released.
void PartitionWorker::on_finished() {
  membership_.leave();
  record_watch_.stop();
  share_.resize(0);
  if (const std::shared_ptr<Holding> count = count_check_.end(); count && error && error->code() == Errc::closed) {
    release_own(count);
  } else if (count) {
    dispatcher_.scheduler.start(std::make_shared<Drain>(count, share_.draining()));
  }
  if (listener_ != nullptr) {
    dispatcher_.scheduler.wake(*listener_);
  }
}

void NextGain::advance() {
  if (!worker_->is_running()) {
    cancel();
    return;
  }
  worker_->listener_ = this;
  if (lease_ = worker_->share_.hand_out(end_); lease_) {
    finish();
  }
}

void NextGain::on_finished() { worker_->listener_ = nullptr; }

}  // namespace redlock::core
