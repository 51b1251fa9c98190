#include <gtest/gtest.h>

#include "leases/holding.hpp"

namespace redlock::core {
namespace {

// With its token, its name and its `Lease`, a lease then takes about 500 bytes.
TEST(Footprint, OfALeaseStaysSmall) { EXPECT_LE(sizeof(Holding), 344U); }

}  // namespace
}  // namespace redlock::core
