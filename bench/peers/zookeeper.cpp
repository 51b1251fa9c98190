// ZooKeeper's ephemeral-sequential recipe on its C client. A process has one session, with the first server: the
// leader.

#define THREADED  // Declares the blocking calls.
#include <zookeeper/zookeeper.h>

#include <array>
#include <future>
#include <stdexcept>

#include "adapters/adapter.hpp"

namespace redlock::bench {
namespace {

void check(int status, int also_fine = ZOK) {
  if (status != ZOK && status != also_fine) {
    throw std::runtime_error(zerror(status));
  }
}

class QueueLock final : public Lock {
 public:
  QueueLock(zhandle_t* session, const std::string& name) : session_(session), queue_("/" + name) {
    check(zoo_create(session_, queue_.c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE, 0, nullptr, 0), ZNODEEXISTS);
  }

  bool acquire() override {
    join();
    for (std::string ahead = predecessor(); !ahead.empty(); ahead = predecessor()) {
      wait_until_gone(ahead);
    }
    return true;
  }

  bool try_acquire() override {
    join();
    const bool first = predecessor().empty();
    if (!first) {
      release();
    }
    return first;
  }

  bool release() override { return zoo_delete(session_, mine_.c_str(), -1) == ZOK; }

 private:
  void join() {
    std::array<char, 256> path{};
    check(zoo_create(session_, (queue_ + "/lock-").c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL | ZOO_SEQUENCE,
                     path.data(), path.size()));
    mine_ = path.data();
  }

  std::string predecessor() const {
    String_vector children{};
    check(zoo_get_children(session_, queue_.c_str(), 0, &children));
    std::string ahead;
    for (int child = 0; child < children.count; ++child) {
      if (const std::string path = queue_ + "/" + children.data[child]; path < mine_ && path > ahead) {
        ahead = path;
      }
    }
    deallocate_String_vector(&children);
    return ahead;
  }

  void wait_until_gone(const std::string& path) {
    const watcher_fn wake = [](zhandle_t*, int type, int, const char*, void* gone) {
      if (type == ZOO_DELETED_EVENT) {
        std::promise<void>(std::move(*static_cast<std::promise<void>*>(gone))).set_value();
      }
    };
    std::promise<void> gone;
    const std::future<void> woken = gone.get_future();
    std::array<char, 1> data{};
    int size = data.size();
    // Unlike a test for existence, a read leaves no watch on a node that has already gone.
    const int status = zoo_wget(session_, path.c_str(), wake, &gone, data.data(), &size, nullptr);
    check(status, ZNONODE);
    if (status == ZOK) {
      woken.wait();
    }
  }

  zhandle_t* session_;
  std::string queue_;
  std::string mine_;
};

Cycles run(const Job& job) {
  zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
  const std::unique_ptr<zhandle_t, decltype(&zookeeper_close)> session(
      zookeeper_init(job.servers.at(0).c_str(), nullptr, 30'000, nullptr, nullptr, 0), zookeeper_close);
  return run_threads(job, [&](const std::string& name) { return std::make_unique<QueueLock>(session.get(), name); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
