// This library with its default options, through its public API. The variant lists words: "async" or "held" instead of
// blocking threads, and "fenced" or "classic". It is also compiled against the first release, which has no modes.

#include <algorithm>
#include <atomic>
#include <latch>
#include <optional>
#include <stdexcept>

#include "adapters/adapter.hpp"
#include "adapters/checked.hpp"
#include "redlock/client.hpp"

namespace redlock::bench {
namespace {

using namespace std::chrono_literals;

bool has(const Job& job, std::string_view word) { return job.variant.find(word) != std::string::npos; }

LockOptions lock_options(const Job& job) { return {.wait = job.contended() ? 60s : 0s, .fenced = has(job, "fenced")}; }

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

// Chains of callbacks, in a closed loop. They all run on the client's one callback thread.
class AsyncCallers {
 public:
  AsyncCallers(const Job& job, const Client& client) : client_(client), options_(lock_options(job)) {
    for (std::size_t caller = 0; caller < job.callers; ++caller) {
      callers_.push_back({.name = job.name_of(caller), .number = static_cast<std::int64_t>(caller)});
    }
    Lease challenged = checked(client_.acquire(callers_.at(0).name, options_));
    challenge(client_, challenged);
    checked(challenged.release());
  }

  const Cycles& play(const Turn& turn) {
    cycles_.clear();
    end_ = turn.end;
    running_ = callers_.size();
    for (Caller& caller : callers_) {
      acquire(caller, now());
    }
    for (std::size_t left = running_; left > 0; left = running_) {
      running_.wait(left);
    }
    return cycles_;
  }

 private:
  struct Caller {
    std::string name;
    std::int64_t number = 0;
    Cycle cycle{};
  };

  // The captures are small enough to need no allocation, which would count as the library's CPU time.
  void acquire(Caller& caller, std::int64_t time) {
    caller.cycle = {.caller = caller.number, .asked = time};
    client_.async_acquire(caller.name, options_, [this, &caller](Result<Lease> lease) {
      caller.cycle.granted = now();
      if (!lease) {
        finish(caller, false);
        return;
      }
      caller.cycle.releasing = caller.cycle.granted;
      lease->async_release([this, &caller](const Result<void>& released) { finish(caller, released.has_value()); });
    });
  }

  void finish(Caller& caller, bool succeeded) {
    const std::int64_t time = now();
    cycles_.emplace_back(caller.cycle).released = succeeded ? time : 0;
    if (time < end_) {
      acquire(caller, time);
    } else if (--running_ == 0) {
      running_.notify_one();
    }
  }

  const Client& client_;
  LockOptions options_;
  std::vector<Caller> callers_;
  std::int64_t end_ = 0;
  std::atomic<std::size_t> running_ = 0;
  Cycles cycles_;
};

// Takes one lease for each caller, and leaves them to be renewed. A turn reports each lost lease as a failed cycle.
void hold(const Job& job, const Client& client) {
  constexpr std::size_t at_once = 1000;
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
  job.serve([&](const Turn& /*turn*/) {
    if (const auto held = std::ranges::find_if(leases, &Lease::valid); held != leases.end()) {
      challenge(client, *held);
    }
    job.channel.send_report(
        Cycles(job.callers - static_cast<std::size_t>(std::ranges::count_if(leases, &Lease::valid))));
  });
  // The servers are about to go, and releasing a million leases would only make the run longer.
  client.close();
}

void run(const Job& job) {
  Options options{.nodes = job.servers};
#if __has_include("redlock/expiry.hpp")
  options.expiry = has(job, "classic") ? Expiry::classic : options.expiry;
#endif
  const Client client = checked(Client::open(options));
  checked(client.wait_ready(30s));
  if (has(job, "held")) {
    hold(job, client);
  } else if (has(job, "async")) {
    AsyncCallers callers(job, client);
    job.serve([&](const Turn& turn) { job.channel.send_report(callers.play(turn)); });
  } else {
    run_threads(
        job, [&](const std::string& name) { return std::make_unique<BlockingLock>(client, name, lock_options(job)); });
  }
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
