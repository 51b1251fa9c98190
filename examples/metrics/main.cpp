// Two workers share one job on the nodes in $REDLOCK_NODES. Prometheus can scrape them, and spdlog gets the log.
// Usage: metrics_example [HOST:PORT]

#include <prometheus/exposer.h>
#include <spdlog/spdlog.h>

#include <array>
#include <chrono>
#include <iostream>
#include <redlock/prometheus.hpp>
#include <redlock/redlock.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

redlock::Result<redlock::Client> open_with_log(redlock::Options options) {
  options.on_log = [](redlock::LogLevel level, std::string_view line) {
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    spdlog::log(levels.at(static_cast<std::size_t>(level)), "redlock: {}", line);
  };
  return redlock::Client::open(options);
}

void work_for_ever(const redlock::Client& client) {
  while (true) {
    if (const auto lease = client.acquire("report", {.ttl = 1s, .wait = 300ms})) {
      std::this_thread::sleep_for(500ms);
    }
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto client = redlock::Options::from_env().and_then(open_with_log);
  if (!client) {
    spdlog::critical("{}", client.error().message());
    return 1;
  }
  const char* const address = argc > 1 ? argv[1] : "127.0.0.1:9464";

  prometheus::Exposer exposer(address);
  const auto collector = redlock::prometheus_collector(*client).value();
  exposer.RegisterCollectable(collector);
  spdlog::info("serving /metrics on port {}", exposer.GetListeningPorts().at(0));

  const std::jthread rival(work_for_ever, *client);
  work_for_ever(*client);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
