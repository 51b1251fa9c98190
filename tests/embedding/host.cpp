// A program that ends while it holds the lock "book", in the way that its argument names.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <redlock/redlock.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;
using redlock::Client;
using redlock::Lease;
using redlock::Result;

Client open_client() { return redlock::Options::from_env().and_then(Client::open).value(); }

[[noreturn]] void leave(int status) {
  std::exit(status);  // NOLINT(concurrency-mt-unsafe): exiting while threads run is what is tested.
}

void hold_in_a_static() { static const Lease lease = open_client().acquire("book").value(); }

void exit_above_the_lease() {
  const Lease lease = open_client().acquire("book").value();
  leave(0);
}

void exit_from_a_callback() {
  static const Client client = open_client();
  client.async_acquire("book", {}, [](const Result<Lease>& lease) { leave(lease ? 0 : 1); });
  std::this_thread::sleep_for(1min);
  leave(2);
}

// The child has copies of the mutex and the client, and must leave the lock to the parent.
void fork_under_a_mutex() {
  const Client client = open_client();
  redlock::Mutex mutex(client, "book");
  const std::scoped_lock lock(mutex);
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = client.acquire("ledger").error().code() == redlock::Errc::closed;
    mutex.unlock();
    _exit(refused && mutex.lease() == nullptr ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  if (status != 0 || !mutex.lease()->extend(30s)) {
    leave(1);
  }
}

}  // namespace

int main(int count, char** words) try {
  const std::string way = count == 2 ? words[1] : "";
  if (way == "static") {
    hold_in_a_static();
  } else if (way == "exit") {
    exit_above_the_lease();
  } else if (way == "callback") {
    exit_from_a_callback();
  } else if (way == "fork") {
    fork_under_a_mutex();
  } else {
    return 64;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
