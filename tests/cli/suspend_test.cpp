// A suspend ends a lease while `steady_clock` stands still.

#include <ctime>
#include <iterator>

#include "command.hpp"
#include "support/wall_clock.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

using Suspend = Command;

TEST_F(Suspend, LeavesACommandNoGraceThatItsLeaseLacks) {
  const WallClock clock;
  Words variables = environment();
  std::ranges::copy(clock.environment(), std::back_inserter(variables));
  variables.emplace_back("CLOCK_SHIFT_IS_SUSPEND=1");
  Process job({REDLOCK_COMMAND, "run", "--ttl", "60s", "--kill-after", "30s", "job", "--", "sh", "-c",
               std::string("trap 'echo wrote late > $DIR/late' TERM; ") + sleeps},
              {.environment = variables, .output_file = dir.path() + "/output"});
  const pid_t sleeper = pid_in("sleeper");

  clock.set_ahead(1h);

  EXPECT_EQ(job.wait(), 76);
  EXPECT_EQ(dir.read("late"), "");
  EXPECT_TRUE(eventually([&] { return state_of(sleeper) == 'X'; }));
}

// No test can suspend the kernel's timers, so this reads which clock the kernel has been given.
TEST_F(Suspend, CountsOnTheDeadmansTimer) {
  const auto job = start({}, sleeps);
  pid_in("sleeper");
  const std::string script = "cat /proc/$(pgrep -P " + std::to_string(job->pid()) + " -x lock-deadman)/fdinfo/*";

  EXPECT_TRUE(eventually([&] {
    const std::string timers = run({"sh", "-c", script}).output;
    return contains(timers, "clockid: " + std::to_string(CLOCK_BOOTTIME)) && !contains(timers, "it_value: (0, 0)");
  }));
}

}  // namespace
}  // namespace redlock::support
