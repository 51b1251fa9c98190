// This library, through its public API. The variant lists words: "async" or "held" instead of blocking threads, and any
// of "fenced", "waiting", "metrics", "guarded", "classic" and "watched". It is also compiled against the first release,
// which has no modes.

#include <algorithm>
#include <atomic>
#include <latch>
#include <memory_resource>
#include <optional>
#include <stdexcept>

#include "adapters/adapter.hpp"
#include "adapters/checked.hpp"
#include "adapters/metrics.hpp"
#include "redlock/client.hpp"

namespace redlock::bench {
namespace {

using namespace std::chrono_literals;

// The servers have only just started, so a client with the restart guard has to wait this out.
constexpr std::chrono::seconds guard_period = 1s;

bool has(const Job& job, std::string_view word) { return job.variant.find(word) != std::string::npos; }

LockOptions lock_options(const Job& job) {
  return {.ttl = has(job, "guarded") ? guard_period : 30s,
          .wait = job.contended() || has(job, "waiting") ? 60s : 0s,
          .fenced = has(job, "fenced")};
}

// Any answer but a grant or `busy` proves nothing either way.
void challenge(const Client& client, const Lease& held) {
  const Result<Lease> rival = client.acquire(held.name());
  if (!rival && rival.error().code() != Errc::busy) {
    throw std::runtime_error("exclusion could not be checked: " + rival.error().message());
  }
  require_exclusion(!rival || !held.valid());
}

class BlockingLock final : public Lock {
 public:
  BlockingLock(const Client& client, std::string name, LockOptions options)
      : client_(client), name_(std::move(name)), options_(std::move(options)) {}

  bool acquire() override { return keep(client_.acquire(name_, options_)); }
  bool try_acquire() override { return keep(client_.acquire(name_)); }

  bool release() override {
    const bool released = lease_ && lease_->release();
    lease_.reset();
    return released;
  }

 private:
  bool keep(Result<Lease> lease) {
    if (lease) {
      lease_ = std::move(*lease);
    }
    return lease.has_value();
  }

  const Client& client_;
  std::string name_;
  LockOptions options_;
  std::optional<Lease> lease_;
};

// Chains of callbacks. They all run on the client's one callback thread.
class AsyncCallers {
 public:
  AsyncCallers(const Job& job, const Client& client)
      : job_(job), client_(client), options_(lock_options(job)), running_(static_cast<std::ptrdiff_t>(job.callers)) {
    for (std::size_t caller = 0; caller < job.callers; ++caller) {
      names_.push_back(job.name_of(caller));
    }
  }

  Cycles run() {
    Lease challenged = checked(client_.acquire(names_.front(), options_));
    challenge(client_, challenged);
    checked(challenged.release());
    for (std::size_t caller = 0; caller < names_.size(); ++caller) {
      acquire(static_cast<std::int64_t>(caller));
    }
    job_.announce_start();
    wait_for_sigterm();
    stopping_ = true;
    running_.wait();
    return {cycles_.begin(), cycles_.end()};
  }

 private:
  void acquire(std::int64_t caller) {
    client_.async_acquire(names_[static_cast<std::size_t>(caller)], options_,
                          [this, caller, asked = now()](Result<Lease> lease) {
                            release({.caller = caller, .asked = asked, .granted = now()}, std::move(lease));
                          });
  }

  void release(const Cycle& cycle, Result<Lease> lease) {
    if (!lease) {
      finish(cycle, false);
      return;
    }
    cycles_.emplace_back(cycle).releasing = cycle.granted;
    // The capture is small enough to need no allocation, so all that are counted are the library's.
    lease->async_release([this, caller = cycle.caller, granted = cycle.granted](const Result<void>& released) {
      finish({.caller = caller, .asked = granted, .granted = granted}, released.has_value());
    });
  }

  void finish(const Cycle& cycle, bool succeeded) {
    if (!succeeded) {
      cycles_.push_back(cycle);
    }
    if (stopping_) {
      running_.count_down();
    } else {
      acquire(cycle.caller);
    }
  }

  const Job& job_;
  const Client& client_;
  LockOptions options_;
  std::vector<std::string> names_;
  std::atomic<bool> stopping_ = false;
  std::latch running_;
  // Its blocks grow geometrically, so keeping the record adds next to nothing to the allocations of a cycle.
  std::pmr::monotonic_buffer_resource memory_{std::size_t{1} << 20};
  std::pmr::deque<Cycle> cycles_{&memory_};
};

// Takes one lease for each caller, and leaves them to be renewed.
Cycles hold(const Job& job, const Client& client) {
  constexpr std::size_t at_once = 1000;
  const std::int64_t start = now();
  std::vector<Lease> leases;
  leases.reserve(job.callers);
  for (std::size_t first = 0; first < job.callers; first += at_once) {
    const std::size_t end = std::min(first + at_once, job.callers);
    std::latch answered(static_cast<std::ptrdiff_t>(end - first));
    for (std::size_t caller = first; caller < end; ++caller) {
      client.async_acquire(job.name_of(caller), {.ttl = 60s}, [&](Result<Lease> lease) {
        if (lease) {
          leases.push_back(std::move(*lease));
        }
        answered.count_down();
      });
    }
    answered.wait();
  }
  job.announce_start();
  wait_for_sigterm();

  if (const auto held = std::ranges::find_if(leases, &Lease::valid); held != leases.end()) {
    challenge(client, *held);
  }
  Cycles cycles;
  for (std::size_t caller = 0; caller < job.callers; ++caller) {
    cycles.push_back({.caller = static_cast<std::int64_t>(caller),
                      .asked = start,
                      .granted = start,
                      .releasing = caller < leases.size() && leases[caller].valid() ? now() : 0});
  }
  // The servers are about to go, and releasing a million leases would only make the run longer.
  client.close();
  return cycles;
}

Cycles run(const Job& job) {
  Options options{.nodes = job.servers, .restart_guard = has(job, "guarded")};
  options.max_ttl = options.restart_guard ? guard_period : options.max_ttl;
#if __has_include("redlock/expiry.hpp")
  for (const Expiry expiry : {Expiry::classic, Expiry::watched}) {
    options.expiry = has(job, to_string(expiry)) ? expiry : options.expiry;
  }
#endif
  if (has(job, "metrics")) {
    add_hooks(options);
  }
  const Client client = checked(Client::open(options));
  checked(client.wait_ready(10s));
  const std::jthread scraper = has(job, "metrics") ? scrape(client) : std::jthread();
  if (has(job, "held")) {
    return hold(job, client);
  }
  if (has(job, "async")) {
    return AsyncCallers(job, client).run();
  }
  return run_threads(
      job, [&](const std::string& name) { return std::make_unique<BlockingLock>(client, name, lock_options(job)); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
