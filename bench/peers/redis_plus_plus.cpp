// redis-plus-plus's scripted Redlock, with a pooled connection for each caller. Its low-level API is the faster one:
// the high-level `RedMutex::lock` sleeps before even its first try. The variant "eager" retries as often as that does.

#include <sw/redis++/patterns/redlock.h>

#include <random>

#include "adapters/adapter.hpp"
#include "adapters/socket.hpp"

namespace redlock::bench {
namespace {

namespace sw = ::sw::redis;
using Masters = std::vector<std::shared_ptr<sw::Redis>>;

class PlusPlusLock final : public Lock {
 public:
  PlusPlusLock(const Masters& masters, const std::string& name, int longest_pause_ms)
      : mutex_(masters.begin(), masters.end(), name), pause_ms_(0, longest_pause_ms) {}

  bool acquire() override {
    while (!try_acquire()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms_(random_)));
    }
    return true;
  }

  bool try_acquire() override {
    token_ = sw::RedLockUtils::lock_id();
    return mutex_.try_lock(token_, std::chrono::seconds(30)).count() > 0;
  }

  bool release() override {
    mutex_.unlock(token_);
    return true;
  }

 private:
  sw::RedLockMutex mutex_;
  std::uniform_int_distribution<int> pause_ms_;
  std::string token_;
  std::minstd_rand random_{std::random_device{}()};
};

void run(const Job& job) {
  Masters masters;
  for (const std::string& server : job.servers) {
    sw::ConnectionOptions connection;
    connection.host = "127.0.0.1";
    connection.port = loopback_port(server);
    sw::ConnectionPoolOptions pool;
    pool.size = job.callers;
    masters.push_back(std::make_shared<sw::Redis>(connection, pool));
  }
  run_threads(job, [&](const std::string& name) {
    return std::make_unique<PlusPlusLock>(masters, name, job.variant == "eager" ? 5 : 20);
  });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
