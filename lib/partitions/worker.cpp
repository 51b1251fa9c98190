#include "partitions/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "protocol/keys.hpp"

namespace redlock::core {
namespace {

constexpr Millis pause_after_failure{500};
constexpr Millis report_interval{60'000};

}  // namespace

PartitionWorker::PartitionWorker(const LockParts& parts, Request request)
    : VoidCall(parts.leases.dispatcher),
      parts_(parts),
      partition_(std::move(request)),
      first_wait_(std::exchange(partition_.wait, Millis::max())),
      first_outage_wait_(std::exchange(partition_.outage_wait, std::nullopt)) {}

void PartitionWorker::begin() {
  join_by_ = after(now(), first_wait_);
  drain_ = std::make_shared<Drain>(dispatcher_);
  dispatcher_.scheduler.add(drain_);
}

void PartitionWorker::advance() {
  // Once the count's lease is lost, as in a long pause, workers with another count may have started.
  if (!count_check_.has_passed()) {
    share_.lose_all();
    membership_.leave();
  }
  std::optional<Error> failure = share_.update();
  if (!failure && now() >= next_try_) {
    failure = join();
  }
  if (std::optional<Error> reason = refusal()) {
    finish(std::move(reason));
    return;
  }
  if (failure && !goes_on_after(std::move(*failure))) {
    return;
  }

  Instant next = now() + look_interval;
  if (const std::optional<Standing>& standing = membership_.standing(); !standing) {
    // It keeps what it has, which is better than leaving those partitions with no owner.
    share_.stop_claiming();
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

std::optional<Error> PartitionWorker::join() {
  if (std::optional<Error> failure = count_check_.advance(readers_request(keys::partition_count))) {
    return failure;
  }
  return count_check_.has_passed() ? membership_.advance(readers_request(keys::partition_workers)) : std::nullopt;
}

// Why the other workers leave no place for this one, if that is so. Unlike a failure, it always ends the run.
std::optional<Error> PartitionWorker::refusal() const {
  if (membership_.standing() && membership_.standing()->rank >= Standing::max_workers) {
    return Error(Errc::overloaded, fmt::format("{} has {} workers already, which is the most. Run fewer, or split the "
                                               "partitions over several names.",
                                               core::quoted(partition_.names.front()), Standing::max_workers));
  }
  return count_check_.refusal() ? count_check_.refusal() : membership_.refusal();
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
                                   core::quoted(partition_.names.front()), failure.message()));
  }
  return true;
}

// The others hear first that this worker has left, so that they are waiting when its partitions are released.
void PartitionWorker::on_finished() {
  membership_.leave();
  record_watch_.stop();
  // A client that closes loses its partitions next, and `lost()` must fire before `ended()`.
  if (error.value().code() == Errc::closed) {
    share_.stop_claiming();
  } else {
    share_.resize(0);
  }
  if (drain_) {
    drain_->take_over(count_check_.end(), share_.handed_out());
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
