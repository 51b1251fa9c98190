// A quorum goes back to a snapshot, and keeps its run_id and its stamp.

#include "site.hpp"

namespace redlock::support {
namespace {

class Rollback : public Site {
 protected:
  Rollback() { guard_old_nodes(); }

  /// Its handshake is a health check.
  Client open_after_snapshot() const {
    on_all({"SAVE"});
    return open();
  }

  void roll_back_a_quorum() const {
    for (const std::size_t node : {0U, 1U, 2U}) {
      ASSERT_EQ(nodes[node].command({"DEBUG", "RELOAD", "NOSAVE"}).text, "OK");
    }
  }
};

TEST_F(Rollback, IsGuardedByAClientThatHasHadACheckSinceAndThenByAll) {
  const Client rival = open_after_snapshot();
  const Client holder = open();
  const auto lease = take(holder, "plain");
  ASSERT_TRUE(succeeded(lease));
  holder.close();
  roll_back_a_quorum();

  EXPECT_TRUE(failed_with(rival.acquire("plain"), Errc::unavailable));
  ASSERT_TRUE(guards(rival, 3));
  EXPECT_TRUE(contains(rival.stats().nodes[0].reason, "went back to a snapshot"));
  EXPECT_TRUE(guards(*Client::open(options), 3));
}

TEST_F(Rollback, IsNotHiddenByTheChecksOfNewProcesses) {
  const Client rival = open_after_snapshot();
  roll_back_a_quorum();
  for (int left = 3; left > 0; --left) {
    redlock({"inspect", "plain"});
  }
  EXPECT_TRUE(failed_with(rival.acquire("plain"), Errc::unavailable));
}

TEST_F(Rollback, DoesNotLetAHandleBeAdoptedTwice) {
  const std::string handle = take(open(), "fenced").value().detach().value();
  const Client second = open_after_snapshot();
  const Client first = open();
  const auto adopted = first.adopt(handle);
  ASSERT_TRUE(succeeded(adopted));
  first.close();
  roll_back_a_quorum();
  EXPECT_TRUE(failed_with(second.adopt(handle), Errc::unavailable));
}

}  // namespace
}  // namespace redlock::support
