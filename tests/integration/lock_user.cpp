// A user of the lock "order" in a process of its own, which tests can freeze, fool about the time, or run many of.
// Its client comes from the environment, and its TTL is max_ttl.
//
//   lock_user try              Tries once, and prints the outcome.
//   lock_user try-on-signal    Connects, prints "ready", waits for SIGUSR1, and then does the same.
//   lock_user hold             Prints "held", waits for SIGUSR1, then prints what it finds of its lease.
//   lock_user compete SOCKET   Lists the fences that it wins on the server at SOCKET, until that has the key "stop".

#include <csignal>
#include <exception>
#include <iostream>
#include <redlock/redlock.hpp>
#include <string>
#include <vector>

#include "support/eventually.hpp"
#include "support/redis_client.hpp"

namespace {

template <class T>
const char* outcome(const redlock::Result<T>& result) {
  return result ? "ok" : to_string(result.error().code());
}

void try_on_signal(const redlock::Client& client, const sigset_t& go_on) {
  std::cout << (client.wait_ready(redlock::forever) ? "ready\n" : "failed\n");
  int signal = 0;
  sigwait(&go_on, &signal);
  std::cout << outcome(client.acquire("order")) << '\n';
}

void hold(const redlock::Client& client, const sigset_t& go_on) {
  redlock::Lease lease = client.acquire("order", {.wait = redlock::forever}).value();
  std::cout << "held\n";
  int signal = 0;
  sigwait(&go_on, &signal);

  const bool valid = lease.valid();
  const auto lost = [&] { return lease.lost().stop_requested(); };
  std::cout << "valid=" << valid << " lost=" << (valid ? lost() : redlock::support::eventually(lost));
  std::cout << " extend=" << outcome(lease.extend(std::chrono::seconds(1)));
  std::cout << " release=" << outcome(lease.release());
  std::cout << " clock=" << std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()) << '\n';
}

void compete(const redlock::Client& client, const std::string& socket) {
  redlock::support::RedisClient ledger(socket);
  while (true) {
    if (const auto lease = client.acquire("order", {.wait = redlock::forever, .fenced = true})) {
      const std::string fence = std::to_string(*lease->fence());
      ledger.command({"RPUSH", "fences", fence});
      // Only an entry made under the lease says anything about the order of grants.
      if (!lease->valid()) {
        ledger.command({"LREM", "fences", "-1", fence});
      }
    }
    if (ledger.command({"EXISTS", "stop"}).integer == 1) {
      return;
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  std::cout << std::unitbuf;
  sigset_t go_on;
  sigemptyset(&go_on);
  sigaddset(&go_on, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &go_on, nullptr);

  const redlock::Client client = redlock::Options::from_env().and_then(redlock::Client::open).value();
  if (words.at(1) == "try") {
    std::cout << outcome(client.acquire("order")) << '\n';
  } else if (words.at(1) == "try-on-signal") {
    try_on_signal(client, go_on);
  } else if (words.at(1) == "hold") {
    hold(client, go_on);
  } else {
    compete(client, words.at(2));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
