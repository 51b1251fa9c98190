// Who waits, as `inspect` and `top` show it, and what those reports do when their reader goes away.

#include <array>
#include <stop_token>

#include "command.hpp"
#include "redlock/inspect.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

class Waiters : public Command {
 protected:
  void TearDown() override { stop.request_stop(); }

  LockOptions waiting() const { return {.wait = forever, .stop = stop.get_token()}; }

  std::stop_source stop;
  const Client holder = nodes.open();
  const Client client = nodes.open();
};

TEST_F(Waiters, InspectShowsEachClientWithItsCallers) {
  const auto lease = holder.acquire("job");
  const auto permits = holder.acquire_permits("job", 3, 3);
  for (int left = 200; left > 0; --left) {
    client.async_acquire_shared("job", waiting(), {});
  }
  client.async_acquire_permits("job", 2, 3, waiting(), {});
  json waiters;
  ASSERT_TRUE(eventually([&] {
    waiters = report({"inspect", "job"})["waiters"];
    return waiters.size() == 2 && waiters[0]["callers"] == 200 && waiters[0]["waited_ms"] > 0;
  })) << waiters;

  EXPECT_EQ(waiters[0]["kind"], "shared");
  EXPECT_EQ(waiters[0]["pid"], getpid());
  EXPECT_EQ(waiters[0]["host"], report({"inspect", "job"})["holders"][0]["owner"]["host"]);
  EXPECT_EQ(waiters[1]["kind"], "permit");
  EXPECT_EQ(waiters[1]["count"], 2);
  EXPECT_TRUE(exited(redlock({"inspect", "job"}), 0, this_pid() + "  2 permits"));
}

TEST_F(Waiters, TopListsTheMostContendedFirstAndOnlyWhileTheyAre) {
  EXPECT_TRUE(exited(redlock({"top"}), 0, "Nobody is waiting."));
  const std::string odd = "a \x1b[2J name";
  const std::array leases{holder.acquire("job"), holder.acquire(odd), holder.acquire_permit("job", 1),
                          holder.acquire("calm")};
  client.async_acquire(odd, waiting(), {});
  for (int left = 5; left > 0; --left) {
    client.async_acquire_permit("job", 1, waiting(), {});
    client.async_acquire("job", waiting(), {});
    client.async_acquire("job", waiting(), {});
  }
  json names;
  ASSERT_TRUE(eventually([&] {
    names = report({"top"})["names"];
    return names.size() == 3 && names[0]["waiters"] == 10 && names[1]["waiters"] == 5 && names[0]["held_for_ms"] > 0;
  })) << names;

  EXPECT_EQ(names[0]["holder"]["token"], leases[0]->token());
  EXPECT_GT(names[0]["longest_wait_ms"], 0);
  EXPECT_EQ(names[1]["semaphore"], true);
  EXPECT_EQ(names[1]["holder"]["token"], leases[2]->token());
  EXPECT_EQ(names[2]["name"], odd);
  nodes[2].kill();
  const Finished text = redlock({"top"});
  EXPECT_TRUE(exited(text, 0, "Nodes: 2 of 3 vote, and it takes 2. " + nodes[2].address() + " is down."));
  EXPECT_TRUE(exited(text, 0, this_pid() + "  job (semaphore)"));
  EXPECT_TRUE(is_printable(text.output));

  stop.request_stop();
  EXPECT_TRUE(eventually([&] { return report({"top"})["names"].empty(); }));
  nodes[1].kill();
  EXPECT_TRUE(exited(redlock({"top"}), 69, "no quorum"));
}

TEST_F(Waiters, TheNotesOfAWaitAddNoWatcher) {
  const auto lease = holder.acquire("job");
  const auto waiter = start({}, "true");
  ASSERT_TRUE(prints("which is held by"));
  EXPECT_EQ(nodes.count_key("__redlock__:watched"), 0U);
}

// The reader has closed the pipe before the command starts, so its first write fails.
TEST_F(Waiters, AReaderThatHasGoneChangesNoExitStatus) {
  const auto lease = holder.acquire("job");
  for (const auto& [action, status] : {std::pair{"list", 0}, {"inspect job", 0}, {"top", 0}, {"doctor", 78}}) {
    const Finished finished = shell(std::string("exec 3> >(:); wait $!; env --default-signal $R ") + action + " >&3");
    EXPECT_TRUE(exited(finished, status)) << action;
    EXPECT_EQ(finished.output, "");
  }
}

}  // namespace
}  // namespace redlock::support
