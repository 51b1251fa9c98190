#include "partitions/count_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "partitions/subcall.hpp"

namespace redlock::core {
namespace {

// The tries span over a second, which outlasts the lease of a worker that has just drained its last partition.
constexpr int most_tries = 6;
constexpr Millis pause_between_tries{400};

}  // namespace

bool has_other_count(const Holder& worker, std::string_view count) {
  return !worker.payload.empty() && worker.payload != count;
}

Error counts_differ(std::string_view count, const Holder& other) {
  const Holder::Owner owner = other.owner.value_or(Holder::Owner{});
  return {
      Errc::misconfigured,
      fmt::format("this worker has a count of {} partitions, but process {} on {} has {}. Give all workers the same "
                  "count. To change it, stop them all first, and wait one ttl for any that was killed.",
                  count, owner.pid, core::quoted(owner.host), printable(other.payload))};
}

std::optional<Error> CountCheck::advance(const Request& request) {
  Dispatcher& dispatcher = parts_.leases.dispatcher;
  if (std::optional<Error> error = lease_.take_error()) {
    return error;
  }
  const bool is_due = dispatcher.clock.now() >= next_try_;
  if (lease_.held() == nullptr) {
    has_read_ = false;
    cancel_subcall(search_);
    if (!lease_.is_pending() && is_due) {
      lease_.acquire(parts_, parent_, request);
    }
  } else if (!has_read_ && !search_ && is_due) {
    // A `classic` client ends no record, so it could wait for one for ever.
    const Scope scope = dispatcher.nodes.config().expiry == Expiry::classic ? Scope::readers : Scope::all_readers;
    search_ =
        Subcall<admin::HolderSearch>::start(parent_, dispatcher, command::ReadHolders{request.names.front(), scope});
  } else if (search_ && !search_->is_running()) {
    const std::shared_ptr<admin::HolderSearch> search = std::move(search_);
    if (!search->error) {
      return judge(search->read(), request);
    }
    // An outage is left to the next acquire, which knows for how long the caller wants to wait it out.
    lease_.give_up();
    pause();
    return search->error->code() == Errc::unavailable ? std::nullopt : search->error;
  }
  return std::nullopt;
}

// A worker whose keys have expired has no payload, but may still be running, as after a step of the nodes' clocks. So
// the check is made again until that worker has renewed, or its record has ended.
std::optional<Error> CountCheck::judge(const admin::Reading& reading, const Request& request) {
  const std::string_view count = request.payload;
  std::vector<Holder> workers = reading.report.holders;
  workers.insert(workers.end(), reading.in_doubt.begin(), reading.in_doubt.end());
  if (std::ranges::all_of(workers, [count](const Holder& each) { return each.payload == count; })) {
    has_read_ = true;
    disagreements_ = 0;
    return std::nullopt;
  }
  pause();
  const auto other =
      std::ranges::find_if(workers, [count](const Holder& each) { return has_other_count(each, count); });
  if (other != workers.end()) {
    lease_.give_up();
    if (++disagreements_ == most_tries) {
      refusal_ = counts_differ(count, *other);
    }
  } else if (request.wait == Millis::zero() && !parts_.leases.dispatcher.nodes.config().stays()) {
    return Error(Errc::busy,
                 "an earlier worker has left only a record, so its count of partitions is not known. Wait "
                 "one ttl for that record to end.");
  }
  return std::nullopt;
}

void CountCheck::pause() {
  next_try_ = parts_.leases.dispatcher.clock.now() + jittered(pause_between_tries, parts_.leases.entropy);
}

std::shared_ptr<Holding> CountCheck::end() {
  cancel_subcall(search_);
  std::shared_ptr<Holding> lease = lease_.take();
  lease_.give_up();
  return lease;
}

}  // namespace redlock::core
