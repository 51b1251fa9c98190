// The first release knows no records and no stamps, and still runs beside each kind of expiry.

#include "fleet.hpp"
#include "support/wall_clock.hpp"

namespace redlock::compat {
namespace {

TEST_P(Fleet, KeysExcludeUnderEveryExpiry) {
  for (const std::string expiry : {"classic", "confirmed", "watched"}) {
    // The first release does not read this variable.
    one.environment.push_back("REDLOCK_EXPIRY=" + expiry);
    other.environment.push_back("REDLOCK_EXPIRY=" + expiry);
    for (const std::string kind : {"plain", "fenced", "several", "shared", "permit"}) {
      const std::string name = expiry + kind;
      const std::string wanted = kind == "shared" ? "plain" : kind;
      SCOPED_TRACE(name);
      Caller holder = one.try_for(kind, name);
      ASSERT_TRUE(holder.granted());
      EXPECT_TRUE(other.try_for(wanted, name).busy());
      EXPECT_EQ(holder.release(), "");
      EXPECT_TRUE(other.wait_for(wanted, name).granted());
    }
  }
}

TEST(Upgrade, IsGrantedAtOnceWithTheGuardOn) {
  for (const std::string expiry : {"classic", "confirmed"}) {
    SCOPED_TRACE(expiry);
    const support::WallClock clock;
    const support::Nodes nodes(3, {.environment = clock.environment()});
    // Every clock agrees that the nodes started yesterday.
    clock.set_ahead(std::chrono::hours(24));
    Words environment = clock.environment();
    environment.insert(environment.end(), {"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_NODE_TIMEOUT=60s",
                                           "REDLOCK_MAX_TTL=1h", "REDLOCK_EXPIRY=" + expiry});
    const Side first{.peer = FIRST_PEER, .environment = environment};
    Caller holder = first.try_for("fenced", "held");
    ASSERT_TRUE(holder.granted());

    for (const auto& [name, status] : {std::pair{"free", 0}, {"held", 75}}) {
      const support::Finished job = support::run({TODAYS_COMMAND, "run", "-n", name, "--", "true"}, environment);
      EXPECT_EQ(job.status, status) << job.output;
    }
    EXPECT_EQ(holder.release(), "");
    EXPECT_TRUE(first.wait_for("plain", "free").granted());
  }
}

}  // namespace
}  // namespace redlock::compat
