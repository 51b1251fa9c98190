// Today's first job meets nodes that only an old release's jobs have used, so that nobody has watched them.

#include "fleet.hpp"

namespace redlock::compat {
namespace {

class Upgrade : public ::testing::TestWithParam<Release> {
 protected:
  void SetUp() override {
    ASSERT_TRUE(wait_for_uptime(nodes, 8));
    ASSERT_TRUE(starts_at_once(old.job("free")));
  }

  support::Finished todays_job_under(const std::string& expiry) const {
    return today.run({"run", "--expiry", expiry, "-n", expiry, "--", "true"});
  }

  support::Nodes nodes{3};
  const Words environment{"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_NODE_TIMEOUT=60s", "REDLOCK_MAX_TTL=5s"};
  const Side old = Side::of(GetParam(), environment);
  const Side today = Side::of_today(environment);
};

TEST_P(Upgrade, TheFirstJobStaysAndLaterOnesStartAtOnce) {
  const support::Finished first = today.job("free");
  EXPECT_EQ(first.status, 0) << first.output;
  EXPECT_TRUE(has_stayed(first)) << first.output;
  EXPECT_TRUE(starts_at_once(today.job("free")));

  Caller holder = old.try_for("fenced", "held");
  ASSERT_TRUE(holder.granted());
  EXPECT_EQ(today.job("held").status, 75);
  EXPECT_EQ(holder.release(), "");
  EXPECT_TRUE(starts_at_once(old.job("free")));
}

TEST_P(Upgrade, AWatchedJobFailsAndAClassicOneStays) {
  EXPECT_EQ(todays_job_under("watched").status, 69);
  const support::Finished classic = todays_job_under("classic");
  EXPECT_EQ(classic.status, 0) << classic.output;
  EXPECT_TRUE(has_stayed(classic)) << classic.output;
}

TEST_P(Upgrade, AfterTheDoctorHasWatchedEveryExpiryIsGrantedAtOnce) {
  const support::Finished doctor = today.run({"doctor", "--wait-all", "90s"});
  ASSERT_EQ(doctor.status, 0) << doctor.output;
  for (const std::string expiry : {"classic", "confirmed", "watched"}) {
    EXPECT_TRUE(starts_at_once(todays_job_under(expiry))) << expiry;
  }
}

INSTANTIATE_TEST_SUITE_P(From, Upgrade, ::testing::ValuesIn(old_releases), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace redlock::compat
