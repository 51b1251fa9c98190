// One std::mutex for all callers: the most grants that a given hold allows.

#include <mutex>

#include "adapters/adapter.hpp"

namespace redlock::bench {
namespace {

class LocalLock final : public Lock {
 public:
  explicit LocalLock(std::mutex& mutex) : mutex_(mutex) {}

  bool acquire() override {
    mutex_.lock();
    return true;
  }

  bool try_acquire() override { return mutex_.try_lock(); }

  bool release() override {
    mutex_.unlock();
    return true;
  }

 private:
  std::mutex& mutex_;
};

void run(const Job& job) {
  std::mutex mutex;
  run_threads(job, [&](const std::string&) { return std::make_unique<LocalLock>(mutex); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
