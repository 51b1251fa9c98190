// How a C program hears of losses, events and changes.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "fixture.hpp"
#include "support/eventually.hpp"

namespace redlock::c_test {
namespace {

using support::eventually;

int lost_fd(const Own<redlock_lease>& lease) {
  int fd = -1;
  must(redlock_lease_lost_fd(lease.get(), &fd));
  return fd;
}

void count(void* user) { ++*static_cast<std::atomic<int>*>(user); }

/// What callbacks have said, in order.
class Heard {
 public:
  static void add(void* user, std::string line) {
    Heard& heard = *static_cast<Heard*>(user);
    const std::scoped_lock lock(heard.mutex_);
    heard.lines_.push_back(std::move(line));
  }

  bool comes_to(const std::vector<std::string>& expected) {
    return eventually([&] { return lines() == expected; });
  }

  std::vector<std::string> lines() {
    const std::scoped_lock lock(mutex_);
    return lines_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

TEST_F(CInterface, ALossReachesTheLastCallbackAndTheDescriptor) {
  std::atomic<int> replaced = 0;
  std::atomic<int> told = 0;
  auto lease = acquire("name");
  must(redlock_lease_on_lost(lease.get(), count, &replaced));
  must(redlock_lease_on_lost(lease.get(), count, &told));
  const int fd = lost_fd(lease);
  EXPECT_EQ(lost_fd(lease), fd);
  EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  EXPECT_FALSE(is_readable(fd, 0));

  must(redlock_release_token(client.get(), redlock_text("name"), redlock_lease_token(lease.get()), 0));
  EXPECT_EQ(code_of(redlock_lease_extend(lease.get(), 60'000)), REDLOCK_LOST);
  EXPECT_TRUE(is_readable(fd, an_hour));
  EXPECT_FALSE(redlock_lease_valid(lease.get()));
  EXPECT_TRUE(eventually([&] { return told == 1; }));
  EXPECT_EQ(replaced, 0);

  lease.reset();
  EXPECT_EQ(fcntl(fd, F_GETFD), -1);
}

TEST_F(CInterface, AReleaseIsNoLossAndALateListenerHearsAtOnce) {
  std::atomic<int> told = 0;
  const auto released = acquire("released");
  must(redlock_lease_on_lost(released.get(), count, &told));
  const int fd = lost_fd(released);
  must(redlock_lease_release(released.get()));
  const auto lost = acquire("lost");

  // Closing returns once every loss has been told.
  must(redlock_client_close(client.get()));
  EXPECT_EQ(told, 0);
  EXPECT_FALSE(is_readable(fd, 0));
  must(redlock_lease_on_lost(lost.get(), count, &told));
  EXPECT_EQ(told, 1);
  EXPECT_TRUE(is_readable(lost_fd(lost), 0));
  EXPECT_EQ(code_of(redlock_wait_ready(client.get(), 0)), REDLOCK_CLOSED);
}

TEST_F(CInterface, ASlowLossCallbackHoldsUpNoDescriptorAndNoOtherLease) {
  // The callback stays at 1 until the test moves it on.
  std::atomic<int> stage = 0;
  std::atomic<int> told = 0;
  const auto slow = acquire("slow");
  const auto next = acquire("next");
  const auto linger = [](void* user) {
    count(user);
    static_cast<std::atomic<int>*>(user)->wait(1);
  };
  const auto lose = [&](const Own<redlock_lease>& lease) {
    must(redlock_release_token(client.get(), redlock_lease_name(lease.get()), redlock_lease_token(lease.get()), 0));
    EXPECT_TRUE(eventually([&] { return code_of(redlock_lease_extend(lease.get(), 60'000)) == REDLOCK_LOST; }));
  };
  const int slow_fd = lost_fd(slow);
  const int next_fd = lost_fd(next);
  must(redlock_lease_on_lost(slow.get(), linger, &stage));
  must(redlock_lease_on_lost(next.get(), count, &told));

  lose(slow);
  EXPECT_TRUE(eventually([&] { return stage == 1; }));
  EXPECT_TRUE(is_readable(slow_fd, 0));
  lose(next);
  EXPECT_TRUE(eventually([&] { return told == 1; }));
  EXPECT_TRUE(is_readable(next_fd, 0));
  ++stage;
  stage.notify_all();
}

TEST_F(CInterface, ALossCallbackMayFreeItsLeaseOnEitherThread) {
  const auto free_it = [](void* user) { static_cast<Own<redlock_lease>*>(user)->reset(); };
  auto early = acquire("early");
  auto late = acquire("late");
  lost_fd(early);
  must(redlock_lease_on_lost(early.get(), free_it, &early));
  must(redlock_client_close(client.get()));
  EXPECT_FALSE(early);
  must(redlock_lease_on_lost(late.get(), free_it, &late));
  EXPECT_FALSE(late);
}

TEST_F(CInterface, AChildFreesWhatItInheritedWhileALossCallbackRunsInTheParent) {
  // The callback stays at 1 until the test moves it on.
  std::atomic<int> stage = 0;
  auto lost = acquire("lost");
  auto held = acquire("held");
  const auto linger = [](void* user) {
    count(user);
    static_cast<std::atomic<int>*>(user)->wait(1);
  };
  must(redlock_lease_on_lost(lost.get(), linger, &stage));
  must(redlock_release_token(client.get(), redlock_text("lost"), redlock_lease_token(lost.get()), 0));
  EXPECT_EQ(code_of(redlock_lease_extend(lost.get(), 60'000)), REDLOCK_LOST);
  EXPECT_TRUE(eventually([&] { return stage == 1; }));

  const pid_t child = fork();
  if (child == 0) {
    int fd = 0;
    const bool is_refused = !redlock_lease_valid(held.get()) &&
                            code_of(redlock_lease_lost_fd(held.get(), &fd)) == REDLOCK_CLOSED &&
                            code_of(redlock_lease_release(held.get())) != 0;
    lost.reset();
    held.reset();
    client.reset();
    _exit(is_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  stage = 2;
  stage.notify_all();
  EXPECT_EQ(code_of(redlock_lease_extend(held.get(), 60'000)), 0);
}

TEST_F(CInterface, HooksHearOfAGrantARefusalAndALoss) {
  Heard events;
  Heard warnings;
  const auto on_event = [](void* user, const redlock_event* event) {
    if (event->name_count == 1) {
      Heard::add(user, std::to_string(event->kind) + " " + text(event->names[0]) + " " + text(event->context) +
                           (event->fence > 0 ? " fenced" : "") + " " + (event->loss ? event->loss : "-") + " " +
                           std::to_string(event->kind == REDLOCK_EVENT_ACQUIRE_FAILED ? event->error->code : 0));
    }
  };
  const auto on_log = [](void* user, redlock_log_level level, const char* line) {
    if (level != REDLOCK_LOG_INFO && std::string(line).find("trace 9") != std::string::npos) {
      Heard::add(user, "told");
    }
  };
  const auto settings = client_options();
  must(redlock_options_set_on_event(settings.get(), on_event, &events));
  must(redlock_options_set_on_log(settings.get(), on_log, &warnings));
  must(redlock_options_set_key_prefix(settings.get(), redlock_text("shop:")));
  client = open(settings);

  must(redlock_lock_options_set_context(options.get(), redlock_text("trace 9")));
  must(redlock_lock_options_set_fenced(options.get(), true));
  auto lease = acquire("name");
  EXPECT_GE(nodes.count_key("shop:name"), 2U);
  EXPECT_THROW(acquire("name"), std::runtime_error);
  must(redlock_client_close(client.get()));
  EXPECT_TRUE(events.comes_to({"0 name trace 9 fenced - 0", "1 name trace 9 - 1", "4 name trace 9 fenced closed 0"}))
      << ::testing::PrintToString(events.lines());
  EXPECT_TRUE(warnings.comes_to({"told"}));
  lease.reset();
  client.reset();
}

TEST_F(CInterface, ClosingWaitsForTheLastHookOfACampaign) {
  const auto rival = acquire("name");
  std::atomic<int> refusals = 0;
  const auto on_event = [](void* user, const redlock_event* event) {
    if (event->kind == REDLOCK_EVENT_ACQUIRE_FAILED) {
      // A close that did not wait needs time to get ahead.
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      count(user);
    }
  };
  const auto settings = client_options();
  must(redlock_options_set_on_event(settings.get(), on_event, &refusals));
  const auto candidate = open(settings);
  Later<redlock_lease*> term;
  must(redlock_async_campaign(candidate.get(), redlock_text("name"), nullptr, decltype(term)::callback, &term));
  EXPECT_TRUE(eventually([&] { return report_on("name")->waiter_count == 1; }));

  must(redlock_client_close(candidate.get()));
  EXPECT_EQ(refusals, 1);
  EXPECT_EQ(term.code(), REDLOCK_CLOSED);
}

TEST_F(CInterface, WatchesFollowTheHolderUntilTheyAreCancelled) {
  struct Watch : Heard {
    Later<> end;
  };
  Watch leaders;
  Watch states;
  const auto on_leader = [](void* user, redlock_error* /*error*/, redlock_leader* leader) {
    Heard::add(static_cast<Watch*>(user), leader ? Own<redlock_leader>(leader)->payload.data : "nobody");
  };
  const auto on_report = [](void* user, redlock_error* /*error*/, redlock_report* report) {
    Heard::add(static_cast<Watch*>(user), std::to_string(Own<redlock_report>(report)->holder_count));
  };
  const auto on_done = [](void* user, redlock_error* error) {
    Later<>::callback(&static_cast<Watch*>(user)->end, error);
  };
  const auto cancel = made<redlock_cancel>(redlock_cancel_new);
  const redlock_bytes name = redlock_text("name");
  must(redlock_async_watch_leader(client.get(), name, cancel.get(), on_leader, on_done, &leaders));
  must(redlock_async_watch_lock(client.get(), name, 0, cancel.get(), on_report, on_done, &states));
  EXPECT_TRUE(leaders.comes_to({"nobody"}) && states.comes_to({"0"}));

  must(redlock_lock_options_set_payload(options.get(), redlock_text("desk 4")));
  const auto term = made<redlock_lease>(redlock_campaign, client.get(), name, options.get());
  EXPECT_TRUE(leaders.comes_to({"nobody", "desk 4"}) && states.comes_to({"0", "1"}));

  must(redlock_cancel_fire(cancel.get()));
  EXPECT_EQ(leaders.end.code(), 0);
  EXPECT_EQ(states.end.code(), 0);
}

}  // namespace
}  // namespace redlock::c_test
