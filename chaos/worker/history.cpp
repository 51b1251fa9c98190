#include "history.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

namespace chaos {

using namespace std::chrono_literals;
using std::chrono::microseconds;

microseconds now() {
  return std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now().time_since_epoch());
}

void record(std::string_view event, std::string_view fields, microseconds at) {
  const std::string line = fmt::format(R"({{"at":{},"event":"{}",{}}})", at.count(), event, fields) + '\n';
  if (write(STDOUT_FILENO, line.data(), line.size()) != std::ssize(line)) {
    std::abort();  // A history with a hole proves nothing.
  }
}

LeaseRecord::LeaseRecord(const redlock::Lease& lease, const Request& request)
    : LeaseRecord(request, lease.token(), lease.fence().value_or(0), lease.lost(),
                  [&lease] { return lease.remaining(); }) {}

// A term tells only whether it is valid at this instant.
LeaseRecord::LeaseRecord(const redlock::Term& term, const Request& request)
    : LeaseRecord(request, term.token(), term.fence(), term.ended(), [&term] { return term.valid() ? 1us : 0us; }) {}

// A partition that drains is held and not valid. The checker still sees a successor that comes before its release.
LeaseRecord::LeaseRecord(const redlock::Partition& partition, const Request& request)
    : LeaseRecord(request, partition.token(), partition.fence(), partition.lost(),
                  [&partition] { return partition.valid() ? 1us : 0us; }) {}

// The clock is always read before `remaining`, so that a pause in between can only understate the validity.
LeaseRecord::LeaseRecord(const Request& request, const std::string& token, std::int64_t fence,
                         const std::stop_token& lost, Remaining remaining)
    : remaining_(std::move(remaining)),
      id_(token.substr(0, 16)),
      names_(request.names),
      fence_(fence),
      on_loss_(lost, [this] { note("lost"); }) {
  const microseconds at = now();
  valid_until_ = at + remaining_();
  record("granted",
         fmt::format(R"("lease":"{}","kind":"{}","names":["{}"],"permits":{},"fence":{},"asked":{},"until":{})", id_,
                     request.kind, fmt::join(request.names, R"(",")"), request.permits, fence, request.asked.count(),
                     valid_until_.count()),
         at);
}

LeaseRecord::~LeaseRecord() { note("released"); }

void LeaseRecord::note(std::string_view event) const { record(event, R"("lease":")" + id_ + '"'); }

void LeaseRecord::note_outcome(std::string_view outcome, std::string_view order_id) const {
  record(outcome, fmt::format(R"("lease":"{}","order":"{}")", id_, order_id));
}

void LeaseRecord::hold_while(const std::function<bool()>& condition) {
  while (condition()) {
    const microseconds at = now();
    const microseconds remaining = remaining_();
    if (remaining > 0ms && at + remaining > valid_until_ + 5ms) {
      valid_until_ = at + remaining;
      record("renewed", fmt::format(R"("lease":"{}","until":{})", id_, valid_until_.count()));
    }
    std::this_thread::sleep_for(20ms);
  }
}

void LeaseRecord::hold_for(std::chrono::milliseconds time) {
  hold_while([end = now() + time] { return now() < end; });
}

}  // namespace chaos
