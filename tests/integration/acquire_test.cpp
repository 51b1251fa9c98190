#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

using namespace std::chrono_literals;

TEST(Acquire, SecondCallerIsBusyUntilTheRelease) {
  Nodes nodes;
  auto lease = nodes.open().acquire("order");
  ASSERT_TRUE(succeeded(lease));
  const Client other = nodes.open();
  EXPECT_TRUE(failed_with(other.acquire("order"), Errc::busy));
  EXPECT_TRUE(succeeded(lease->release()));
  EXPECT_TRUE(succeeded(other.acquire("order", {.wait = 30s})));
}

}  // namespace
}  // namespace redlock::support
