// What stop callbacks may do without keeping another lease from hearing of its loss, on real servers.

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <deque>
#include <filesystem>
#include <fstream>
#include <future>
#include <latch>
#include <thread>

#include "redlock/election.hpp"
#include "redlock/mutex.hpp"
#include "redlock/testing.hpp"
#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"
#include "support/proxy.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using StopCallback = std::stop_callback<std::function<void()>>;

/// Stop callbacks that do not return until they are let go.
class Blockers {
 public:
  ~Blockers() { let_go(); }

  void add(const std::stop_token& token) {
    callbacks_.emplace_back(token, [this] {
      ++entered_;
      gone_.wait();
    });
  }

  [[nodiscard]] bool come_to(std::size_t count) const {
    return eventually([&] { return entered_ == count; });
  }

  void let_go() {
    std::call_once(once_, [this] { go_.set_value(); });
  }

 private:
  std::atomic<std::size_t> entered_ = 0;
  std::once_flag once_;
  std::promise<void> go_;
  const std::shared_future<void> gone_ = go_.get_future();
  std::deque<StopCallback> callbacks_;
};

/// While it lives no thread can start, since no stack of the default size fits in memory.
class NoNewThreads {
 public:
  NoNewThreads() {
    pthread_getattr_default_np(&before_);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60U);
    pthread_setattr_default_np(&huge);
    pthread_attr_destroy(&huge);
    EXPECT_THROW(std::thread([] {}).join(), std::system_error);
  }

  ~NoNewThreads() {
    pthread_setattr_default_np(&before_);
    pthread_attr_destroy(&before_);
  }

 private:
  pthread_attr_t before_{};
};

std::size_t count_loss_threads() {
  std::size_t count = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(thread.path() / "comm") >> name;
    count += name == "redlock-lost" ? 1U : 0U;
  }
  return count;
}

std::vector<Lease> acquire_many(const Client& client, std::size_t count) {
  std::vector<Lease> leases;
  while (leases.size() < count) {
    leases.push_back(client.acquire(std::to_string(leases.size()), {.ttl = 60s}).value());
  }
  return leases;
}

class SlowStopCallbacks : public ::testing::Test {
 protected:
  void lose(Lease& lease) {
    nodes[0].command({"SET", lease.name(), "another holder"});
    EXPECT_TRUE(failed_with(lease.extend(60s), Errc::lost));
  }

  /// Closing loses every lease at once, and then waits for the callbacks.
  std::future<void> start_to_close() const {
    return std::async(std::launch::async, [this] { client.close(); });
  }

  static bool fires(const std::stop_token& token) {
    return eventually([&] { return token.stop_requested(); });
  }

  Nodes nodes{1};
  const Client client = nodes.open();
};

TEST_F(SlowStopCallbacks, ACutOffHolderIsToldOfEachLossBeforeItsSuccessorIsGranted) {
  Proxy link(nodes[0].port());
  Options options = nodes.options();
  options.nodes = {link.address()};
  const Client cut_off = open_ready(options);
  const Lease first = cut_off.acquire("first", {.ttl = 2s, .stop_margin = 1s}).value();
  const Lease second = cut_off.acquire("second", {.ttl = 4s, .stop_margin = 2s}).value();
  Blockers blockers;
  blockers.add(first.lost());

  link.cut();
  ASSERT_TRUE(blockers.come_to(1));
  EXPECT_TRUE(succeeded(client.acquire("second", {.wait = 30s})));
  EXPECT_TRUE(second.lost().stop_requested());
  link.heal();
}

TEST_F(SlowStopCallbacks, ManyRunAtOnceAndCloseWaitsForThemAndTheirThreadsEnd) {
  const std::vector<Lease> leases = acquire_many(client, 600);
  std::future<void> closed;
  Blockers blockers;
  for (std::size_t lease = 0; lease < leases.size(); lease += 3) {
    blockers.add(leases[lease].lost());
  }
  EXPECT_TRUE(eventually([] { return count_loss_threads() == 1; }));

  closed = start_to_close();
  ASSERT_TRUE(blockers.come_to(200));
  for (const Lease& lease : leases) {
    ASSERT_TRUE(fires(lease.lost()));
  }
  EXPECT_EQ(closed.wait_for(0s), std::future_status::timeout);

  blockers.let_go();
  closed.get();
  EXPECT_TRUE(eventually([] { return count_loss_threads() == 1; }));
}

TEST_F(SlowStopCallbacks, PastTheLimitASignalWaitsForOneToReturn) {
  std::vector<Lease> leases = acquire_many(client, 1025);
  Blockers blockers;
  for (std::size_t lease = 0; lease < 1024; ++lease) {
    blockers.add(leases[lease].lost());
    lose(leases[lease]);
  }
  ASSERT_TRUE(blockers.come_to(1024));

  lose(leases.back());
  EXPECT_FALSE(leases.back().valid());
  EXPECT_TRUE(succeeded(client.acquire("another name")));
  EXPECT_FALSE(leases.back().lost().stop_requested());
  blockers.let_go();
  EXPECT_TRUE(fires(leases.back().lost()));
}

TEST_F(SlowStopCallbacks, LossesAreToldWhenNoThreadCanStart) {
  const std::vector<Lease> leases = acquire_many(client, 3);
  const NoNewThreads no_new_threads;
  client.close();
  for (const Lease& lease : leases) {
    EXPECT_TRUE(lease.lost().stop_requested());
  }
}

TEST_F(SlowStopCallbacks, ASignalThatWaitsIsFiredOnceThreadsCanStartAgain) {
  std::vector<Lease> leases = acquire_many(client, 2);
  Blockers blockers;
  blockers.add(leases[0].lost());
  lose(leases[0]);
  ASSERT_TRUE(blockers.come_to(1));
  {
    const NoNewThreads no_new_threads;
    lose(leases[1]);
    EXPECT_FALSE(eventually([&] { return leases[1].lost().stop_requested(); }, 50ms));
  }
  EXPECT_TRUE(fires(leases[1].lost()));
}

TEST_F(SlowStopCallbacks, SeveralMayCloseTheClientAndDropItsLastHandle) {
  std::optional<Client> own = nodes.open();
  std::vector<Lease> leases = acquire_many(*own, 4);
  std::atomic<std::size_t> entered = 0;
  std::atomic<std::size_t> dropped = 0;
  std::latch test_has_no_handle(1);
  std::deque<StopCallback> callbacks;
  for (Lease& lease : leases) {
    callbacks.emplace_back(lease.lost(), [&, copy = own]() mutable {
      ++entered;
      test_has_no_handle.wait();
      copy->close();
      copy.reset();
      static_cast<void>(Lease(std::move(lease)));
      ++dropped;
      EXPECT_TRUE(eventually([&] { return dropped == 4; }));
    });
    lose(lease);
  }
  own.reset();
  EXPECT_TRUE(eventually([&] { return entered == 4; }));
  test_has_no_handle.count_down();

  EXPECT_TRUE(eventually([&] { return dropped == 4; }));
  EXPECT_TRUE(eventually([] { return count_loss_threads() == 1; }));
}

TEST_F(SlowStopCallbacks, ATermAndAMutexHearOfTheirLoss) {
  const Term blocked = Election(client, "blocked").campaign().value();
  const Term term = Election(client, "term").campaign().value();
  Mutex mutex(client, "mutex");
  const std::scoped_lock lock(mutex);
  std::future<void> closed;
  Blockers blockers;
  blockers.add(blocked.ended());
  blockers.add(term.ended());
  blockers.add(mutex.lease()->lost());

  closed = start_to_close();
  EXPECT_TRUE(blockers.come_to(3));
  EXPECT_TRUE(blocked.lost().stop_requested());
  EXPECT_TRUE(term.lost().stop_requested());
}

TEST_F(SlowStopCallbacks, OneOnATermsLossDoesNotHoldUpItsEnd) {
  const Term term = Election(client, "term").campaign().value();
  std::future<void> closed;
  Blockers blockers;
  blockers.add(term.lost());

  closed = start_to_close();
  ASSERT_TRUE(blockers.come_to(1));
  EXPECT_TRUE(term.ended().stop_requested());
}

TEST(FakeLosses, AdvanceWaitsForCallbacksThatOverlap) {
  testing::FakeNodes nodes;
  const Client client = nodes.open();
  const std::array leases{client.acquire("a", {.max_hold = 1s}), client.acquire("b", {.max_hold = 1s})};
  std::atomic<int> entered = 0;
  std::atomic<int> ended = 0;
  const auto meet = [&] {
    ++entered;
    EXPECT_TRUE(eventually([&] { return entered == 2; }));
    EXPECT_TRUE(succeeded(client.acquire(std::to_string(gettid()))));
    ++ended;
  };
  const StopCallback first(leases[0]->lost(), meet);
  const StopCallback second(leases[1]->lost(), meet);

  nodes.advance(2s);
  EXPECT_EQ(ended, 2);
}

}  // namespace
}  // namespace redlock::support
