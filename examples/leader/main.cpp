// Start several of these: one leads at a time, until SIGINT or SIGTERM. Set REDLOCK_NODES first.

#include <condition_variable>
#include <csignal>
#include <iostream>
#include <mutex>
#include <redlock/redlock.hpp>
#include <thread>

using namespace std::chrono_literals;

namespace {

void match_orders_until(const std::stop_token& ended) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, ended, [] { return false; });
}

redlock::Result<void> stand_for_election(const redlock::Client& client, const std::stop_token& shutdown) {
  const redlock::Election election(client, "leader:matching", {.ttl = 5s, .stop = shutdown});
  return election.run([](redlock::Term& term) {
    std::cout << "leading with fence " << term.fence() << '\n';
    match_orders_until(term.ended());
    std::cout << "stepped down\n";
  });
}

}  // namespace

int main() {
  std::cout << std::unitbuf;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::stop_source shutdown;
  std::thread([signals, shutdown]() mutable {
    int number = 0;
    sigwait(&signals, &number);
    shutdown.request_stop();
  }).detach();

  const auto result =
      redlock::Options::from_env().and_then(redlock::Client::open).and_then([&](const redlock::Client& client) {
        return stand_for_election(client, shutdown.get_token());
      });
  if (!result) {
    std::cerr << result.error().message() << '\n';
  }
  return result ? 0 : 1;
}
