// A job that every machine starts, and that runs on one of them at a time. Set REDLOCK_NODES first.

#include <iostream>
#include <mutex>
#include <redlock/redlock.hpp>

using namespace std::chrono_literals;

namespace {

int run_job(const redlock::Client& client) {
  redlock::Mutex mutex(client, "job:reconcile", {.max_hold = 1h});
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) {
    std::cout << "another machine is running the job\n";
    return 0;
  }
  for (int batch = 1; batch <= 3; ++batch) {
    if (!mutex.lease()->valid()) {
      std::cerr << "the lock was lost before batch " << batch << '\n';
      return 1;
    }
    std::cout << "reconciled batch " << batch << '\n';
  }
  return 0;
}

}  // namespace

int main() try {
  const auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  if (!client) {
    std::cerr << client.error().message() << '\n';
    return 1;
  }
  return run_job(*client);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
