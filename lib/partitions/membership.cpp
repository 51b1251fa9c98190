#include "partitions/membership.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "partitions/count_check.hpp"
#include "partitions/subcall.hpp"

namespace redlock::core {

std::optional<Error> Membership::advance(const Request& request) {
  if (std::optional<Error> error = lease_.take_error()) {
    return error;
  }
  const Holding* const lease = lease_.held();
  if (lease == nullptr) {
    stop_watching();
    if (!lease_.is_pending()) {
      lease_.acquire(parts_, parent_, request);
    }
    return std::nullopt;
  }

  if (!watcher_) {
    watcher_ = std::make_shared<admin::WatchState>(admin::WatchState{request.names.front(), Scope::readers});
  }
  if (change_ && !change_->is_running() && watcher_->told) {
    take_in(watcher_->told->holders, lease->bid);
  }
  // A reading fails only as `overloaded`, after it has waited for room, and is then simply made again.
  if (!change_ || !change_->is_running()) {
    change_ = Subcall<admin::NextChange>::start(parent_, parts_.leases.dispatcher, parts_.leases.entropy, watcher_);
  }
  return std::nullopt;
}

void Membership::take_in(std::vector<Holder> workers, const Bid& own) {
  std::ranges::sort(workers, {}, [](const Holder& worker) {
    return std::pair(worker.owner ? worker.owner->since : Holder::Owner{}.since, std::string_view(worker.token));
  });
  // A list without this worker comes from an outage, or from nodes that have lost keys which the next renewals put
  // back. Nothing should move for that.
  const auto place = std::ranges::find(workers, own.token, &Holder::token);
  if (place == workers.end()) {
    return;
  }
  standing_ = {.rank = static_cast<std::size_t>(place - workers.begin()),
               .workers = std::min(workers.size(), Standing::max_workers)};

  // Under `classic` expiry there are no records, so `CountCheck` misses a worker whose keys had vanished just then.
  const auto other =
      std::find_if(workers.begin(), place, [&](const Holder& older) { return has_other_count(older, *own.payload); });
  if (other != place) {
    refusal_ = counts_differ(*own.payload, *other);
  }
}

void Membership::stop_watching() {
  cancel_subcall(change_);
  watcher_.reset();
  standing_.reset();
}

void Membership::leave() {
  stop_watching();
  lease_.give_up();
}

}  // namespace redlock::core
