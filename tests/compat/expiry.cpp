// Keys exclude under each kind of expiry, even for the first release, which knows no records and no stamps.

#include "fleet.hpp"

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

}  // namespace
}  // namespace redlock::compat
