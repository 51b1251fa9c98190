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

// A payload can expire a moment before its lease does, and then says nothing.
bool has_other_count(const Holder& worker, std::string_view count) {
  return !worker.payload.empty() && worker.payload != count;
}

Error counts_differ(std::string_view count, const Holder& other) {
  const Holder::Owner owner = other.owner.value_or(Holder::Owner{});
  return {
      Errc::misconfigured,
      fmt::format("this worker has a count of {} partitions, but process {} on {} has {}. Give all workers the same "
                  "count. To change it, stop them all first, and wait one ttl for any that was killed.",
                  count, owner.pid, quoted(owner.host), printable(other.payload))};
}

std::optional<Error> CountCheck::advance(const Request& request) {
  Dispatcher& dispatcher = parts_.leases.dispatcher;
  if (std::optional<Error> error = lease_.take_error()) {
    return error;
  }
  if (lease_.held() == nullptr) {
    has_read_ = false;
    cancel_subcall(search_);
    if (!lease_.is_pending() && dispatcher.clock.now() >= next_try_) {
      lease_.acquire(parts_, parent_, request);
    }
  } else if (!has_read_ && !search_) {
    search_ = Subcall<admin::HolderSearch>::start(parent_, dispatcher,
                                                  command::ReadHolders{request.names.front(), Scope::readers});
  } else if (search_ && !search_->is_running()) {
    const std::shared_ptr<admin::HolderSearch> search = std::move(search_);
    if (search->error) {
      return search->error;
    }
    judge(search->read(), request);
  }
  return std::nullopt;
}

void CountCheck::judge(const admin::Reading& reading, const Request& request) {
  std::vector<Holder> others = reading.report.holders;
  others.insert(others.end(), reading.in_doubt.begin(), reading.in_doubt.end());
  const auto other =
      std::ranges::find_if(others, [&](const Holder& each) { return has_other_count(each, request.payload); });
  if (other == others.end()) {
    has_read_ = true;
    disagreements_ = 0;
    return;
  }
  lease_.give_up();
  next_try_ = parts_.leases.dispatcher.clock.now() + jittered(pause_between_tries, parts_.leases.entropy);
  if (++disagreements_ == most_tries) {
    refusal_ = counts_differ(request.payload, *other);
  }
}

std::shared_ptr<Holding> CountCheck::end() {
  cancel_subcall(search_);
  std::shared_ptr<Holding> lease = lease_.take();
  lease_.give_up();
  return lease;
}

}  // namespace redlock::core
