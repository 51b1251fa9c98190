// Completion queues and pollers.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <future>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "fixture.hpp"
#include "support/eventually.hpp"
#include "support/programs.hpp"

namespace redlock::c_test {
namespace {

using support::eventually;
using Tags = std::vector<std::uint64_t>;

Own<redlock_queue> new_queue(std::size_t limit = 1) { return made<redlock_queue>(redlock_queue_new, limit); }

Own<redlock_completion> take(const Own<redlock_queue>& queue, std::int64_t timeout_ms = REDLOCK_FOREVER) {
  return made<redlock_completion>(redlock_queue_take, queue.get(), timeout_ms);
}

int code_of_take(redlock_queue* queue, std::int64_t timeout_ms) {
  redlock_completion* completion = nullptr;
  const int code = code_of(redlock_queue_take(queue, timeout_ms, &completion));
  redlock_completion_free(completion);
  return code;
}

void post_number(const Own<redlock_queue>& queue, std::int64_t number) {
  redlock_post_validity(redlock_queue_user(queue.get()), nullptr, number);
}

Tags ready_tags(const Own<redlock_poller>& poller, std::size_t capacity = 16) {
  Tags tags(capacity);
  tags.resize(redlock_poller_take(poller.get(), tags.data(), capacity));
  return tags;
}

class CQueue : public CInterface {
 protected:
  /// Makes an async call that posts to a new queue, and takes its result.
  template <class Function, class... Args>
  static Own<redlock_completion> result_of(Function function, Args... args) {
    const auto queue = new_queue();
    must(function(args..., redlock_queue_user(queue.get())));
    auto result = take(queue);
    EXPECT_EQ(result->kind, REDLOCK_COMPLETION_RESULT);
    return result;
  }

  void start_acquire(const Own<redlock_queue>& queue) const {
    must(redlock_async_acquire(client.get(), name, options.get(), redlock_post_lease, redlock_queue_user(queue.get())));
  }

  bool is_free() const { return report_on("name")->state == REDLOCK_STATE_FREE; }
  bool has_waiter() const { return report_on("name")->waiter_count > 0; }
  Own<redlock_stats> stats() const { return made<redlock_stats>(redlock_client_stats, client.get()); }

  const redlock_bytes name = redlock_text("name");
  Own<redlock_poller> poller = made<redlock_poller>(redlock_poller_new);
};

TEST_F(CQueue, EachKindOfResultArrivesInItsOwnMember) {
  redlock_client* const c = client.get();
  const auto grant = result_of(redlock_async_acquire, c, name, nullptr, redlock_post_lease);
  ASSERT_TRUE(redlock_lease_valid(grant->lease));
  EXPECT_EQ(grant->error, nullptr);
  const auto refusal = result_of(redlock_async_acquire, c, name, nullptr, redlock_post_lease);
  EXPECT_EQ(refusal->error->code, REDLOCK_BUSY);
  EXPECT_EQ(refusal->lease, nullptr);

  EXPECT_EQ(result_of(redlock_async_lease_extend, grant->lease, 60'000, redlock_post_done)->error, nullptr);
  EXPECT_EQ(text(result_of(redlock_async_find_leader, c, name, redlock_post_leader)->leader->token),
            text(redlock_lease_token(grant->lease)));
  EXPECT_EQ(result_of(redlock_async_inspect, c, name, redlock_post_report)->report->state, REDLOCK_STATE_HELD);
  EXPECT_EQ(result_of(redlock_async_list_locks, c, name, redlock_post_listing)->listing->report_count, 1U);
  EXPECT_EQ(result_of(redlock_async_diagnose, c, redlock_post_diagnosis)->diagnosis->node_count, 3U);
  const auto detached = result_of(redlock_async_lease_detach, grant->lease, redlock_post_handle);
  EXPECT_GT(result_of(redlock_async_renew, c, detached->handle, nullptr, redlock_post_validity)->validity_ms, 0);
}

TEST_F(CQueue, FreeingACompletionReleasesItsLeaseUnlessThatWasKept) {
  auto grant = result_of(redlock_async_acquire, client.get(), name, nullptr, redlock_post_lease);
  grant.reset();
  EXPECT_TRUE(eventually([&] { return is_free(); }));

  grant = result_of(redlock_async_acquire, client.get(), name, nullptr, redlock_post_lease);
  const Own<redlock_lease> kept(std::exchange(grant->lease, nullptr));
  grant.reset();
  EXPECT_EQ(code_of(redlock_lease_extend(kept.get(), 60'000)), 0);
}

TEST_F(CQueue, ClosingReleasesAGrantThatNobodyTook) {
  const auto queue = new_queue();
  must(redlock_poller_add(poller.get(), queue.get(), 1));
  start_acquire(queue);
  ASSERT_TRUE(is_readable(redlock_poller_fd(poller.get()), an_hour));
  EXPECT_EQ(stats()->held, 1U);
  redlock_queue_close(queue.get());
  EXPECT_EQ(code_of_take(queue.get(), 0), REDLOCK_CLOSED);
  EXPECT_TRUE(eventually([&] { return is_free(); }));
}

TEST_F(CQueue, AGrantThatComesAfterTheQueueIsFreedIsReleased) {
  auto rival = acquire("name");
  auto queue = new_queue();
  must(redlock_lock_options_set_wait(options.get(), an_hour));
  start_acquire(queue);
  queue.reset();
  rival.reset();
  EXPECT_TRUE(eventually([&] { return stats()->released == 2 && is_free(); }));
}

TEST_F(CQueue, ClosingCancelsTheCallAndWakesATakerWhoMayFreeTheQueue) {
  const auto rival = acquire("name");
  auto queue = new_queue();
  must(redlock_lock_options_set_wait(options.get(), an_hour));
  must(redlock_lock_options_set_cancel(options.get(), redlock_queue_cancel(queue.get())));
  start_acquire(queue);
  redlock_queue* const shared = queue.release();
  auto taker = std::async(std::launch::async,
                          [shared] { return code_of_take(Own<redlock_queue>(shared).get(), REDLOCK_FOREVER); });
  EXPECT_TRUE(eventually([&] { return has_waiter(); }));
  redlock_queue_close(shared);
  EXPECT_EQ(taker.get(), REDLOCK_CLOSED);
  EXPECT_TRUE(eventually([&] { return !has_waiter(); }));
}

TEST_F(CQueue, WatchesPostChangesAndThenAResult) {
  const auto leaders = new_queue();
  const auto reports = new_queue();
  must(redlock_async_watch_leader(client.get(), name, redlock_queue_cancel(leaders.get()), redlock_post_leader_change,
                                  redlock_post_done, redlock_queue_user(leaders.get())));
  must(redlock_async_watch_lock(client.get(), name, 0, redlock_queue_cancel(reports.get()), redlock_post_report_change,
                                redlock_post_done, redlock_queue_user(reports.get())));
  const auto first = take(leaders);
  EXPECT_EQ(first->kind, REDLOCK_COMPLETION_CHANGE);
  EXPECT_EQ(first->leader, nullptr);
  EXPECT_EQ(take(reports)->report->holder_count, 0U);

  const auto lease = acquire("name");
  EXPECT_EQ(text(take(leaders)->leader->token), text(redlock_lease_token(lease.get())));
  EXPECT_EQ(take(reports)->report->holder_count, 1U);

  must(redlock_cancel_fire(redlock_queue_cancel(leaders.get())));
  const auto last = take(leaders);
  EXPECT_EQ(last->kind, REDLOCK_COMPLETION_RESULT);
  EXPECT_EQ(last->error, nullptr);
}

TEST_F(CQueue, ALossReachesEveryQueueThatFollowsTheLeaseAndAReleaseReachesNone) {
  const auto lost = acquire("lost");
  const auto released = acquire("released");
  const auto early = new_queue();
  const auto moved = new_queue();
  const auto late = new_queue();
  must(redlock_queue_follow_lease(early.get(), lost.get()));
  must(redlock_queue_follow_lease(new_queue().get(), lost.get()));
  must(redlock_queue_follow_lease(moved.get(), lost.get()));
  must(redlock_queue_follow_lease(moved.get(), released.get()));
  must(redlock_lease_release(released.get()));
  EXPECT_FALSE(take(early, 1));

  // Closing returns once every loss has been posted.
  must(redlock_client_close(client.get()));
  must(redlock_queue_follow_lease(late.get(), lost.get()));
  EXPECT_EQ(take(early)->kind, REDLOCK_COMPLETION_LOSS);
  EXPECT_EQ(take(late)->kind, REDLOCK_COMPLETION_LOSS);
  EXPECT_FALSE(take(moved, 0));
}

TEST_F(CQueue, HooksPostCopiesThatOutliveTheClientAndThenAResult) {
  for (const bool with_events : {true, false}) {
    const auto queue = new_queue(1000);
    const std::string lock = with_events ? "with events" : "without events";
    {
      const auto settings = client_options();
      must(redlock_queue_follow_hooks(queue.get(), settings.get(), with_events));
      const auto own = open(settings);
      const auto lease = made<redlock_lease>(redlock_acquire, own.get(), redlock_text(lock.c_str()), nullptr);
      must(redlock_client_close(own.get()));
    }
    std::vector<int> events;
    int warnings = 0;
    for (auto next = take(queue); next->kind != REDLOCK_COMPLETION_RESULT; next = take(queue)) {
      if (next->kind == REDLOCK_COMPLETION_EVENT && text(next->event->name) == lock) {
        events.push_back(next->event->kind);
      } else if (next->kind == REDLOCK_COMPLETION_LOG && next->log_level != REDLOCK_LOG_INFO &&
                 std::string(next->log_line).find(lock) != std::string::npos) {
        ++warnings;
      }
    }
    const std::vector<int> all{REDLOCK_EVENT_ACQUIRED, REDLOCK_EVENT_LOST};
    EXPECT_EQ(events, with_events ? all : std::vector<int>());
    EXPECT_EQ(warnings, 1);
  }
}

TEST_F(CQueue, AChildLeavesItsParentsGrantAndTagAlone) {
  auto queue = new_queue();
  must(redlock_poller_add(poller.get(), queue.get(), 7));
  start_acquire(queue);
  ASSERT_TRUE(is_readable(redlock_poller_fd(poller.get()), an_hour));

  const pid_t child = fork();
  if (child == 0) {
    const auto own = new_queue();
    post_number(own, 1);
    post_number(queue, 1);
    const bool is_right = code_of_take(queue.get(), REDLOCK_FOREVER) == REDLOCK_CLOSED &&
                          redlock_queue_cancel(queue.get()) == nullptr && ready_tags(poller).empty() &&
                          code_of(redlock_poller_add(poller.get(), own.get(), 8)) == REDLOCK_CLOSED &&
                          take(own)->validity_ms == 1;
    queue.reset();
    poller.reset();
    _exit(is_right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(is_readable(redlock_poller_fd(poller.get()), 0));
  EXPECT_EQ(ready_tags(poller), Tags{7});
  EXPECT_EQ(code_of(redlock_lease_extend(take(queue)->lease, 60'000)), 0);
}

TEST_F(CQueue, TheExampleHandlesGrantsAndARefusal) {
  const auto held = acquire("order:2");
  const support::Finished run = support::run({EVENT_LOOP}, support::environment_for(nodes));
  EXPECT_EQ(run.status, 0) << run.output;
  for (const char* const line : {"order:1: locked", "order:2: ", "order:3: locked"}) {
    EXPECT_NE(run.output.find(line), std::string::npos) << run.output;
  }
  EXPECT_EQ(run.output.find("order:2: locked"), std::string::npos) << run.output;
}

TEST(CQueueAlone, TheLimitDropsTheOldestAndCountsThem) {
  const auto queue = new_queue(2);
  for (int number = 1; number <= 5; ++number) {
    post_number(queue, number);
  }
  const auto fourth = take(queue);
  const auto fifth = take(queue);
  EXPECT_EQ(fourth->validity_ms, 4);
  EXPECT_EQ(fourth->dropped, 3U);
  EXPECT_EQ(fifth->validity_ms, 5);
  EXPECT_EQ(fifth->dropped, 0U);
  EXPECT_FALSE(take(queue, 0));
}

TEST(CQueueAlone, RefusesALimitOrATimeoutOutOfRange) {
  redlock_queue* queue = nullptr;
  EXPECT_EQ(code_of(redlock_queue_new(0, &queue)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(redlock_queue_new(1'000'001, &queue)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of_take(new_queue(1'000'000).get(), -1), REDLOCK_INVALID_ARGUMENT);
}

TEST(CPoller, GivesEachReadyTagOnceInOrderAndIsReadableUntilThen) {
  const auto poller = made<redlock_poller>(redlock_poller_new);
  const int fd = redlock_poller_fd(poller.get());
  const auto posted = new_queue(2);
  const auto closed = new_queue();
  const auto early = new_queue();
  must(redlock_poller_add(poller.get(), posted.get(), 1));
  must(redlock_poller_add(poller.get(), closed.get(), 2));
  EXPECT_FALSE(is_readable(fd, 0));

  redlock_queue_close(closed.get());
  post_number(posted, 0);
  post_number(posted, 0);
  post_number(early, 0);
  must(redlock_poller_add(poller.get(), early.get(), 3));
  EXPECT_EQ(ready_tags(poller, 2), (Tags{2, 1}));
  EXPECT_TRUE(is_readable(fd, 0));
  EXPECT_EQ(ready_tags(poller), Tags{3});
  EXPECT_FALSE(is_readable(fd, 0));

  post_number(posted, 0);
  EXPECT_EQ(ready_tags(poller), Tags{1});
}

TEST(CPoller, ForgetsAQueueThatMovesOrIsFreedAndMayBeFreedFirst) {
  auto first = made<redlock_poller>(redlock_poller_new);
  const auto second = made<redlock_poller>(redlock_poller_new);
  const int fd = redlock_poller_fd(first.get());
  EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  auto queue = new_queue();
  post_number(queue, 0);
  must(redlock_poller_add(first.get(), queue.get(), 1));
  must(redlock_poller_add(second.get(), queue.get(), 2));
  EXPECT_FALSE(is_readable(fd, 0));
  EXPECT_TRUE(is_readable(redlock_poller_fd(second.get()), 0));

  void* const running_call = redlock_queue_user(queue.get());
  queue.reset();
  EXPECT_EQ(ready_tags(second), Tags{});
  redlock_post_done(running_call, nullptr);
  EXPECT_EQ(ready_tags(second), Tags{});

  queue = new_queue();
  must(redlock_poller_add(first.get(), queue.get(), 3));
  first.reset();
  EXPECT_EQ(fcntl(fd, F_GETFD), -1);
  post_number(queue, 9);
  EXPECT_EQ(take(queue)->validity_ms, 9);
}

TEST(CPoller, MissesNoCompletionThatThreadsPostWhileItIsRead) {
  constexpr int each = 2000;
  const auto poller = made<redlock_poller>(redlock_poller_new);
  std::vector<Own<redlock_queue>> queues(4);
  std::vector<std::jthread> threads;
  for (std::size_t tag = 0; tag < queues.size(); ++tag) {
    queues[tag] = new_queue(each);
    threads.emplace_back([&queue = queues[tag]] {
      for (int number = 0; number < each; ++number) {
        post_number(queue, number);
      }
    });
    must(redlock_poller_add(poller.get(), queues[tag].get(), tag));
  }
  std::vector<int> taken(queues.size());
  while (taken != std::vector<int>(queues.size(), each)) {
    ASSERT_TRUE(is_readable(redlock_poller_fd(poller.get()), 30'000));
    for (const std::uint64_t tag : ready_tags(poller)) {
      while (const auto next = take(queues[tag], 0)) {
        ASSERT_EQ(next->validity_ms, taken[tag]++);
      }
    }
  }
}

}  // namespace
}  // namespace redlock::c_test
