// ZooKeeper's ephemeral-sequential recipe on its C client. A process has one session, with the first server: the
// leader. If that dies, the client moves the session to another, and each call that was cut off is made again.

#define THREADED  // Declares the blocking calls.
#include <zookeeper/zookeeper.h>

#include <array>
#include <future>
#include <random>
#include <stdexcept>
#include <thread>

#include "adapters/adapter.hpp"

namespace redlock::bench {
namespace {

void check(int status, int also_fine = ZOK) {
  if (status != ZOK && status != also_fine) {
    throw std::runtime_error(zerror(status));
  }
}

int until_connected(const std::function<int()>& call) {
  int status = call();
  for (; status == ZCONNECTIONLOSS; status = call()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return status;
}

// The server ends each name in a queue with ten digits.
std::string_view sequence_of(std::string_view path) { return path.substr(path.size() - 10); }

class QueueLock final : public Lock {
 public:
  QueueLock(zhandle_t* session, const std::string& name)
      : session_(session), queue_("/" + name), prefix_(queue_ + "/" + std::to_string(std::random_device()()) + "-") {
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

  bool release() override { return remove(mine_); }

 private:
  // If the node has gone already, a try that was cut off has removed it.
  bool remove(const std::string& path) const {
    const int status = until_connected([&] { return zoo_delete(session_, path.c_str(), -1); });
    return status == ZOK || status == ZNONODE;
  }

  void join() {
    std::array<char, 256> path{};
    check(until_connected([&] {
      return zoo_create(session_, prefix_.c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL | ZOO_SEQUENCE,
                        path.data(), path.size());
    }));
    mine_ = path.data();
  }

  // A `join` that was cut off may have left a second node with this caller's prefix, which would block it for good.
  std::string predecessor() const {
    String_vector children{};
    check(until_connected([&] { return zoo_get_children(session_, queue_.c_str(), 0, &children); }));
    std::string ahead;
    for (int child = 0; child < children.count; ++child) {
      const std::string path = queue_ + "/" + children.data[child];
      if (path != mine_ && path.starts_with(prefix_)) {
        remove(path);
      } else if (sequence_of(path) < sequence_of(mine_) && (ahead.empty() || sequence_of(path) > sequence_of(ahead))) {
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
  std::string prefix_;
  std::string mine_;
};

void run(const Job& job) {
  zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
  zoo_deterministic_conn_order(1);
  const std::unique_ptr<zhandle_t, decltype(&zookeeper_close)> session(
      zookeeper_init(join_list(job.servers).c_str(), nullptr, 30'000, nullptr, nullptr, 0), zookeeper_close);
  run_threads(job, [&](const std::string& name) { return std::make_unique<QueueLock>(session.get(), name); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
