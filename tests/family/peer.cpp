// Another process that wants the lock "book", or some partitions.
//   family_peer sign FILE TEXT   appends TEXT to FILE under the lock
//   family_peer hold             holds the lock until it is lost, and reports its wall clock at each renewal
//   family_peer partitions       works on its share of the 64 partitions "symbols" until it is killed

#include <fstream>
#include <iostream>
#include <mutex>
#include <redlock/redlock.hpp>
#include <string_view>
#include <thread>

#include "support/partition_worker.hpp"

namespace {

using namespace std::chrono_literals;

void sign(const redlock::Client& client, const std::string& file, const std::string& text) {
  redlock::Mutex mutex(client, "book");
  const std::scoped_lock lock(mutex);
  std::ofstream(file, std::ios::app) << text;
}

void hold(const redlock::Client& client) {
  const auto began = std::chrono::system_clock::now();
  redlock::Mutex mutex(client, "book", {.ttl = 2s});
  {
    const std::scoped_lock lock(mutex);
    for (std::uint64_t seen = 0; !mutex.lease()->lost().stop_requested(); std::this_thread::sleep_for(10ms)) {
      if (const std::uint64_t renewals = client.stats().renewals; std::exchange(seen, renewals) != renewals) {
        const auto hour = std::chrono::round<std::chrono::hours>(std::chrono::system_clock::now() - began);
        std::cout << "renewed at hour " << hour.count() << '\n';
      }
    }
  }
  for (const auto& [reason, count] : client.stats().losses) {
    std::cout << "unlocked after " << count << " loss: " << to_string(reason) << '\n';
  }
}

}  // namespace

int main(int count, char** words) try {
  std::cout << std::unitbuf;
  const redlock::Client client = redlock::Options::from_env().and_then(redlock::Client::open).value();
  if (count == 4) {
    sign(client, words[2], words[3]);
  } else if (count == 2 && std::string_view(words[1]) == "partitions") {
    return redlock::support::PartitionWorker(client, "symbols", 64, {.ttl = 2s}).outcome.get() ? 0 : 1;
  } else {
    hold(client);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
