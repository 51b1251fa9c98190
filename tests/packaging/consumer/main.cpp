// A user's program: it takes a lock on the nodes in $REDLOCK_NODES, and checks that a second try is refused.

#include <iostream>
#include <redlock/redlock.hpp>

#ifdef WITH_PROMETHEUS
#include <prometheus/metric_family.h>

#include <redlock/prometheus.hpp>
#endif

int main() try {
  using namespace std::chrono_literals;
  const auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  auto lease = client.and_then([](const redlock::Client& open) { return open.acquire("consumer", {.wait = 60s}); });
  if (!lease) {
    std::cerr << lease.error().message() << '\n';
    return 1;
  }
  const auto second = client->acquire("consumer", {.wait = 1s});
  if (second || std::error_code(second.error().code()) != redlock::Errc::busy || !lease->release()) {
    std::cerr << "the lock was not exclusive\n";
    return 1;
  }
#ifdef WITH_PROMETHEUS
  return redlock::prometheus_collector(*client).value()->Collect().empty() ? 1 : 0;
#endif
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
