// A daemon's first process ends, and one of its workers can later get the same pid.

#include "support/fork.hpp"

#include <atomic>

#include "fixture.hpp"

namespace {

std::atomic<pid_t> false_pid = 0;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" pid_t __real_getpid();
extern "C" pid_t __wrap_getpid() { return false_pid != 0 ? false_pid.load() : __real_getpid(); }
// NOLINTEND(bugprone-reserved-identifier)

namespace redlock::c_test {
namespace {

using CFork = CInterface;

TEST_F(CFork, ADescendantWithTheSamePidHasStillOnlyInherited) {
  const auto lease = acquire("order");
  const auto queue = made<redlock_queue>(redlock_queue_new, 1U);
  EXPECT_TRUE(support::passes_in_a_forked_child([&] {
    false_pid = getppid();
    EXPECT_FALSE(redlock_lease_valid(lease.get()));
    EXPECT_EQ(redlock_queue_cancel(queue.get()), nullptr);
  }));
  EXPECT_TRUE(redlock_lease_valid(lease.get()));
}

}  // namespace
}  // namespace redlock::c_test
