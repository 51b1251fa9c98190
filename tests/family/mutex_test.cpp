#include <mutex>
#include <shared_mutex>
#include <thread>

#include "family.hpp"
#include "support/wall_clock.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

class Mutexes : public Family {
 protected:
  bool others_can_lock(const std::string& name) {
    auto lease = other.acquire(name);
    return lease && lease->release();
  }
};

template <class Function>
std::error_code thrown_by(Function function) {
  try {
    static_cast<void>(function());
  } catch (const std::system_error& error) {
    return error.code();
  }
  return {};
}

TEST_F(Mutexes, AGuardHoldsTheLockForItsScope) {
  Mutex mutex(client, "book", {.fenced = true});
  EXPECT_EQ(mutex.lease(), nullptr);
  {
    const std::scoped_lock lock(mutex);
    EXPECT_TRUE(mutex.lease()->valid());
    EXPECT_TRUE(mutex.lease()->fence());
    EXPECT_FALSE(others_can_lock("book"));
  }
  EXPECT_EQ(mutex.lease(), nullptr);
  EXPECT_TRUE(others_can_lock("book"));
}

TEST_F(Mutexes, TimedFormsGiveUpOrGetTheLock) {
  auto held = other.acquire("book");
  Mutex mutex(client, "book");
  EXPECT_FALSE(mutex.try_lock());
  EXPECT_FALSE(mutex.try_lock_for(-1s));
  EXPECT_FALSE(mutex.try_lock_for(std::chrono::duration<double>(0.01)));
  EXPECT_FALSE(mutex.try_lock_until(std::chrono::steady_clock::time_point::min()));
  const auto deadline = std::chrono::system_clock::now() + 30ms;
  EXPECT_FALSE(mutex.try_lock_until(deadline));
  EXPECT_GE(std::chrono::system_clock::now(), deadline);

  auto patient = on_another_thread([&] { return std::unique_lock(mutex, std::chrono::hours::max()).owns_lock(); });
  ASSERT_TRUE(waiting(client, 1));
  EXPECT_TRUE(succeeded(held->release()));
  EXPECT_TRUE(patient.get());
}

TEST_F(Mutexes, FailuresAreThrownWithTheirCode) {
  const auto held = other.acquire("book");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(thrown_by([&] { Mutex(client, "book", {.wait = 10ms}).lock(); }), Errc::busy);
  EXPECT_EQ(thrown_by([&] { Mutex(client, "book", {.stop = stop.get_token()}).lock(); }), Errc::cancelled);
  EXPECT_EQ(thrown_by([&] { Mutex(client, "book", {.wait = -1ms}).lock(); }), Errc::invalid_argument);
  EXPECT_EQ(thrown_by([&] { return Mutex(client, "").try_lock(); }), Errc::invalid_argument);
  for (std::size_t node = 0; node < 3; ++node) {
    nodes[node].kill();
  }
  EXPECT_EQ(thrown_by([&] { return Mutex(client, "free").try_lock(); }), Errc::unavailable);
  client.close();
  EXPECT_EQ(thrown_by([&] { Mutex(client, "free").lock(); }), Errc::closed);
}

TEST_F(Mutexes, AThreadThatWouldWaitForItselfIsTold) {
  SharedMutex mutex(client, "book");
  {
    const std::scoped_lock writing(mutex);
    EXPECT_FALSE(mutex.try_lock());
    EXPECT_EQ(thrown_by([&] { mutex.lock(); }), std::errc::resource_deadlock_would_occur);
    EXPECT_EQ(thrown_by([&] { mutex.lock_shared(); }), std::errc::resource_deadlock_would_occur);
  }
  const std::shared_lock reading(mutex);
  EXPECT_FALSE(mutex.try_lock_for(10ms));
  EXPECT_EQ(thrown_by([&] { mutex.lock(); }), std::errc::resource_deadlock_would_occur);
  EXPECT_TRUE(mutex.lease()->valid());
}

TEST_F(Mutexes, OnlyTheOwnerUnlocks) {
  SharedMutex mutex(client, "book");
  RecursiveMutex recursive(client, "ledger");
  const std::scoped_lock lock(mutex, recursive);
  on_another_thread([&] {
    mutex.unlock();
    recursive.unlock();
    EXPECT_EQ(mutex.lease(), nullptr);
  }).get();
  mutex.unlock_shared();
  Mutex(client, "book").unlock();
  EXPECT_FALSE(others_can_lock("book"));
  EXPECT_FALSE(others_can_lock("ledger"));
}

TEST_F(Mutexes, ANewThreadDoesNotInheritFromOneThatEnded) {
  {
    RecursiveMutex mutex(client, "book");
    on_another_thread([&] { mutex.lock(); }).get();
    EXPECT_FALSE(on_another_thread([&] { return mutex.try_lock(); }).get());
  }
  EXPECT_TRUE(nothing_left());
}

TEST_F(Mutexes, RecursionNestsAcrossObjectsAndSendsNothing) {
  RecursiveMutex outer(client, "book");
  RecursiveMutex inner(client, "book");
  outer.lock();
  EXPECT_TRUE(outer.try_lock());
  inner.lock();
  EXPECT_EQ(inner.lease(), outer.lease());
  EXPECT_EQ(client.stats().acquired, 1);
  EXPECT_FALSE(on_another_thread([&] { return inner.try_lock(); }).get());
  EXPECT_FALSE(RecursiveMutex(other, "book").try_lock());
  outer.unlock();
  outer.unlock();
  EXPECT_FALSE(others_can_lock("book"));
  inner.unlock();
  EXPECT_TRUE(others_can_lock("book"));
}

TEST_F(Mutexes, ReadersShareAndMayReadAgainBehindAWriter) {
  SharedMutex mutex(client, "book", {.fenced = true});
  std::shared_lock reading(mutex);
  EXPECT_FALSE(mutex.lease()->fence());
  EXPECT_TRUE(on_another_thread([&] { return std::shared_lock(mutex, 30s).owns_lock(); }).get());

  auto writer = on_another_thread([&] {
    const std::scoped_lock writing(mutex);
    return mutex.lease()->fence();
  });
  ASSERT_TRUE(queued("book", 1));
  // Another client's tickets count as later only once the error in its reading of the nodes' clocks has passed.
  EXPECT_TRUE(eventually([&] {
    SharedMutex theirs(other, "book");
    return !std::shared_lock(theirs, std::chrono::steady_clock::now() + 10ms).owns_lock();
  }));
  EXPECT_TRUE(std::shared_lock(mutex, std::try_to_lock).owns_lock());
  reading.unlock();
  EXPECT_TRUE(writer.get());
}

TEST_F(Mutexes, ThreadsOnTwoMutexesInEitherOrderLoseNoUpdate) {
  Mutex checking(client, "checking");
  Mutex savings(client, "savings");
  int transfers = 0;
  const auto transfer = [&](Mutex& from, Mutex& to) {
    for (int i = 0; i < 20; ++i) {
      const std::scoped_lock lock(from, to);
      const int before = transfers;
      std::this_thread::yield();
      transfers = before + 1;
    }
  };
  {
    const std::jthread first([&] { transfer(checking, savings); });
    const std::jthread second([&] { transfer(savings, checking); });
    const std::jthread third([&] { transfer(checking, savings); });
    transfer(savings, checking);
  }
  EXPECT_EQ(transfers, 80);
}

TEST_F(Mutexes, ThreadsOnOneObjectKeepTheirOrder) {
  Mutex mutex(client, "book");
  std::string order;
  {
    std::vector<std::jthread> threads;
    const std::scoped_lock first(mutex);
    for (const char name : std::string("abcde")) {
      threads.emplace_back([&, name] {
        const std::scoped_lock lock(mutex);
        order += name;
      });
      ASSERT_TRUE(waiting(client, threads.size()));
    }
  }
  EXPECT_EQ(order, "abcde");
}

TEST_F(Mutexes, ThreadsExcludeEachOtherAfterALoss) {
  Mutex brief(client, "book", {.ttl = 2s});
  Mutex mutex(client, "book");
  int guarded = 0;
  brief.lock();
  ASSERT_TRUE(wipe_until(brief.lease()->lost()));
  EXPECT_FALSE(mutex.try_lock());
  EXPECT_FALSE(on_another_thread([&] { return mutex.try_lock_for(20ms); }).get());

  ASSERT_TRUE(nothing_left());
  auto next = on_another_thread([&] {
    const std::scoped_lock lock(mutex);
    return guarded;
  });
  ASSERT_TRUE(eventually([&] { return nodes.count_key("book") >= 3; }));
  guarded = 1;
  brief.unlock();
  EXPECT_EQ(next.get(), 1);
}

TEST_F(Mutexes, ALostLeaseCannotBeLockedAgain) {
  RecursiveMutex outer(client, "book", {.ttl = 2s});
  RecursiveMutex inner(client, "book", {.wait = 1h});
  outer.lock();
  outer.lock();
  ASSERT_TRUE(wipe_until(outer.lease()->lost()));

  const auto expect_refusals = [](RecursiveMutex& mutex) {
    EXPECT_EQ(thrown_by([&] { mutex.lock(); }), Errc::lost);
    EXPECT_EQ(thrown_by([&] { return mutex.try_lock(); }), Errc::lost);
    EXPECT_EQ(thrown_by([&] { return mutex.try_lock_for(std::chrono::hours::max()); }), Errc::lost);
    EXPECT_EQ(thrown_by([&] { return mutex.try_lock_until(std::chrono::steady_clock::now() + 1h); }), Errc::lost);
  };
  expect_refusals(outer);
  {
    const auto successor = other.acquire("book", {.wait = 30s});
    ASSERT_TRUE(succeeded(successor));
    expect_refusals(inner);
  }

  // A refused lock needs no unlock.
  EXPECT_EQ(inner.lease(), nullptr);
  outer.unlock();
  EXPECT_NE(outer.lease(), nullptr);
  outer.unlock();
  EXPECT_EQ(outer.lease(), nullptr);
  const std::scoped_lock afresh(inner);
  EXPECT_TRUE(inner.lease()->valid());
}

TEST_F(Mutexes, ALostLeaseCannotBeReadAgain) {
  SharedMutex mutex(client, "book", {.ttl = 2s});
  mutex.lock_shared();
  ASSERT_TRUE(wipe_until(mutex.lease()->lost()));

  EXPECT_EQ(thrown_by([&] { mutex.lock_shared(); }), Errc::lost);
  EXPECT_EQ(thrown_by([&] { return mutex.try_lock_shared(); }), Errc::lost);
  EXPECT_EQ(thrown_by([&] { return mutex.try_lock_shared_for(1h); }), Errc::lost);
  EXPECT_EQ(thrown_by([&] { return mutex.try_lock_shared_until(std::chrono::steady_clock::now() + 1h); }), Errc::lost);
  EXPECT_TRUE(on_another_thread([&] { return std::shared_lock(mutex, 30s).owns_lock(); }).get());

  mutex.unlock_shared();
  EXPECT_EQ(mutex.lease(), nullptr);
  const std::shared_lock afresh(mutex);
  EXPECT_TRUE(mutex.lease()->valid());
}

TEST_F(Mutexes, ALeaseThatItsOwnerReleasedCannotBeLockedAgain) {
  RecursiveMutex mutex(client, "book");
  const std::scoped_lock lock(mutex);
  EXPECT_TRUE(succeeded(mutex.lease()->release()));
  EXPECT_EQ(thrown_by([&] { mutex.lock(); }), Errc::lost);
}

TEST_F(Mutexes, UnlockSurvivesTheDeathOfEveryNode) {
  Mutex plain(client, "book");
  Mutex unwound(client, "ledger");
  const auto work = [&] {
    const std::scoped_lock outer(unwound);
    {
      const std::scoped_lock inner(plain);
      std::ranges::for_each(nodes, &RedisServer::kill);
    }
    throw std::domain_error("the work failed");
  };
  EXPECT_THROW(work(), std::domain_error);
  EXPECT_EQ(client.stats().release_failures[Errc::unavailable], 2);
}

TEST(WallClock, OnlyAStepOnTheNodesEndsTheLease) {
  const WallClock nodes_clock;
  const WallClock client_clock;
  const Nodes nodes(5, {.environment = nodes_clock.environment()});
  std::vector<std::string> environment = environment_for(nodes);
  std::ranges::copy(client_clock.environment(), std::back_inserter(environment));
  Watched holder({FAMILY_PEER, "hold"}, environment);
  ASSERT_TRUE(holder.says("renewed at hour 0\n")) << holder.output();

  client_clock.set_ahead(1h);
  ASSERT_TRUE(holder.says("renewed at hour 1\nrenewed at hour 1\n")) << holder.output();
  client_clock.set_ahead(-1h);
  ASSERT_TRUE(holder.says("renewed at hour -1\nrenewed at hour -1\n")) << holder.output();

  nodes_clock.set_ahead(1h);
  EXPECT_TRUE(holder.says("unlocked after 1 loss: taken\n")) << holder.output();
  EXPECT_EQ(holder.process.wait(), 0);
}

}  // namespace
}  // namespace redlock::support
