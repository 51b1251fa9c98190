// A replica of a service, compiled against release 0.2.0 and against today's code. Until SIGTERM, each of its threads
// takes one lock again and again, or keeps one. It prints these lines, with times in microseconds of the monotonic
// clock:
//   held KIND NAME START END FENCE   it had a valid lease from START until END
//   renewed                          a lease that it keeps was renewed
//   lost, failed, stayed or alarm    followed by the details
// Only a single try may be `busy` without that counting as a failure.

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <redlock/redlock.hpp>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <unistd.h>

namespace {

using namespace std::chrono_literals;
using redlock::Client;
using redlock::Errc;
using redlock::Lease;
using redlock::Result;

struct Job {
  std::string kind;
  std::string name;
  bool keeps = false;  ///< It holds the lock until the replica stops.
};

// One call is one line, whichever threads print at once.
void say(std::string line) {
  std::ranges::replace(line, '\n', ' ');
  std::fputs((line + "\n").c_str(), stdout);
  std::fflush(stdout);
}

void say_failed(const std::string& call, const redlock::Error& error) {
  say("failed " + call + " " + to_string(error.code()) + ": " + error.message());
}

std::string now() { return std::to_string(std::chrono::steady_clock::now().time_since_epoch() / 1us); }

Result<Lease> acquire(const Client& client, const Job& job, const std::stop_token& stop) {
  const redlock::LockOptions options{
      .wait = job.kind == "try" ? 0ms : redlock::forever, .fenced = job.kind == "fenced", .stop = stop};
  if (job.kind == "shared") {
    return client.acquire_shared(job.name, options);
  }
  return job.kind == "permit" ? client.acquire_permit(job.name, 2, options) : client.acquire(job.name, options);
}

void hold(Lease& lease, const Job& job, const std::stop_token& stop) {
  const std::string start = now();
  std::this_thread::sleep_for(2ms);  // This gives a second holder the time to overlap.
  for (auto left = lease.remaining(); job.keeps && !stop.stop_requested() && lease.valid();) {
    std::this_thread::sleep_for(20ms);
    if (const auto before = std::exchange(left, lease.remaining()); left > before) {
      say("renewed");
    }
  }
  const std::string end = now();
  if (lease.valid()) {
    say("held " + job.kind + " " + job.name + " " + start + " " + end + " " +
        std::to_string(lease.fence().value_or(0)));
  }
  if (const Result<void> released = lease.release(); !released) {
    say_failed("release", released.error());
  }
}

void work(const std::stop_token& stop, const Client& client, const Job& job) {
  for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
    if (Result<Lease> lease = acquire(client, job, stop)) {
      hold(*lease, job, stop);
    } else if (const Errc code = lease.error().code();
               code != Errc::cancelled && (code != Errc::busy || job.kind != "try")) {
      say_failed("acquire", lease.error());
    }
  }
}

Client open() {
  redlock::Options options = redlock::Options::from_env().value();
  options.on_event = [](const redlock::Event& event) {
    if (event.kind == redlock::Event::Kind::lost) {
      say("lost " + event.name);
    } else if (event.kind == redlock::Event::Kind::disagreement) {
      say("alarm " + (event.error ? event.error->message() : event.name));
    }
  };
  options.on_log = [](redlock::LogLevel, std::string_view line) {
    if (line.find("staying") != std::string_view::npos) {
      say("stayed " + std::string(line));
    }
  };
  return Client::open(options).value();
}

}  // namespace

int main() try {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const Client client = open();
  if (const Result<void> ready = client.wait_ready(5s); !ready) {
    say_failed("wait_ready", ready.error());
  }
  const std::string own = "own:" + std::to_string(getpid());
  std::vector<std::jthread> threads;
  for (const Job& job : {Job{"try", "account"}, Job{"waiting", "account"}, Job{"fenced", "account"},
                         Job{"shared", "account"}, Job{"try", "order"}, Job{"permit", "pool"}, Job{"permit", "pool"},
                         Job{"fenced", "leader", true}, Job{"shared", own, true}, Job{"permit", own + ":pool", true}}) {
    threads.emplace_back(work, client, job);
  }
  int signal = 0;
  sigwait(&signals, &signal);
  std::ranges::for_each(threads, &std::jthread::request_stop);
} catch (const std::exception& error) {
  say(std::string("failed start ") + error.what());
  return 1;
}
