// Holds a lock until its input ends, and writes every event to a trail. Set REDLOCK_NODES first.
//
//   echo detach | example_audit a.jsonl trace-17 lock account:alice account:bob
//   example_audit b.jsonl trace-18 adopt HANDLE </dev/null
//   holdings.py a.jsonl b.jsonl

#include <iostream>
#include <redlock/redlock.hpp>
#include <stdexcept>

#include "trail.hpp"

namespace {

using namespace std::chrono_literals;

constexpr int permits = 3;
constexpr const char* usage =
    "usage: example_audit TRAIL CONTEXT {lock NAME... | read NAME | permit NAME | adopt HANDLE}\n"
    "It then obeys the words `downgrade` and `detach` on its input, and releases when that ends.";

template <class T>
T or_throw(redlock::Result<T> result) {
  if (!result) {
    throw std::runtime_error(result.error().message());
  }
  return *std::move(result);
}

redlock::Result<redlock::Lease> take(const redlock::Client& client, const std::string& context, std::string_view action,
                                     const std::vector<std::string>& names) {
  redlock::LockOptions options{.wait = 90s, .context = context};
  if (action == "lock") {
    options.fenced = true;
    return client.acquire_all(names, options);
  }
  if (action == "read" && names.size() == 1) {
    return client.acquire_shared(names.front(), options);
  }
  if (action == "permit" && names.size() == 1) {
    return client.acquire_permit(names.front(), permits, options);
  }
  if (action == "adopt" && names.size() == 1) {
    return client.adopt(names.front(), options);
  }
  throw std::runtime_error(usage);
}

void hold(redlock::Lease lease) {
  for (std::string word; std::cin >> word;) {
    if (word == "downgrade") {
      lease = or_throw(lease.downgrade());
    } else if (word == "detach") {
      std::cout << or_throw(lease.detach()) << '\n';
      return;
    } else {
      throw std::runtime_error(usage);
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) {
    throw std::runtime_error(usage);
  }
  redlock::Options options = or_throw(redlock::Options::from_env());
  options.on_event = audit::open_trail(argv[1]);
  // The client waits for its hooks when it closes, so the trail is complete at the exit.
  const redlock::Client client = or_throw(redlock::Client::open(options));
  hold(or_throw(take(client, argv[2], argv[3], {argv + 4, argv + argc})));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
