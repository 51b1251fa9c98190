// Settles one order under a fenced lock. Set REDLOCK_NODES first.

#include <exception>
#include <iostream>
#include <redlock/redlock.hpp>

using namespace std::chrono_literals;

namespace {

int retry_later() {
  std::cout << "someone else is settling the order\n";
  return 75;
}

int alert(const redlock::Error& error) {
  std::cerr << error.message() << '\n';
  return 1;
}

int settle_order(std::int64_t fence, const std::stop_token& lost) {
  for (const char* step : {"debit", "credit", "confirm"}) {
    if (lost.stop_requested()) {
      return 76;
    }
    std::cout << step << " with fence " << fence << '\n';
  }
  return 0;
}

}  // namespace

int main() try {
  auto client = redlock::Options::from_env().and_then(redlock::Client::open);  // Once per process.
  if (!client) {
    return alert(client.error());
  }
  auto lease = client->acquire("order:12345", {.ttl = 10s, .wait = 500ms, .fenced = true});
  if (!lease) {
    return lease.error().code() == redlock::Errc::busy ? retry_later() : alert(lease.error());
  }
  // The lease is renewed while it is in scope, and released at its end.
  return settle_order(lease->fence().value(), lease->lost());
} catch (const std::exception& error) {
  // `fence().value()` throws if `.fenced` was left out, so no order is settled without a fence.
  std::cerr << error.what() << '\n';
  return 1;
}
