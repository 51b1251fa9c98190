// Each setter reaches its own member of the C++ options.

#include "c/handles.hpp"
#include "fixture.hpp"
#include "support/temp_dir.hpp"

namespace redlock::c_test {
namespace {

// No function's type names these, so the record of the ABI lacks them.
static_assert(REDLOCK_EXPIRY_CLASSIC == 0 && REDLOCK_EXPIRY_CONFIRMED == 1 && REDLOCK_EXPIRY_WATCHED == 2);

TEST(COptions, OfAClient) {
  const support::TempDir dir;
  dir.write("password", "secret\n");
  const auto options = made<redlock_options>(redlock_options_new);
  const Options& set = options->value;
  EXPECT_TRUE(set.restart_guard);
  must(redlock_options_set_node_timeout(options.get(), 1));
  must(redlock_options_set_max_ttl(options.get(), 2));
  must(redlock_options_set_drift_factor(options.get(), 0.25));
  must(redlock_options_set_expiry(options.get(), REDLOCK_EXPIRY_CLASSIC));
  must(redlock_options_set_allow_eviction(options.get(), true));
  must(redlock_options_set_password_file(options.get(), (dir.path() + "/password").c_str()));
  must(redlock_options_set_tls_ca_file(options.get(), "ca"));
  must(redlock_options_set_tls_cert_file(options.get(), "cert"));
  must(redlock_options_set_tls_key_file(options.get(), "key"));
  must(redlock_options_set_tls_server_name(options.get(), "server"));
  EXPECT_EQ(std::tuple(set.node_timeout.count(), set.max_ttl.count(), set.drift_factor, set.expiry, set.allow_eviction),
            std::tuple(1, 2, 0.25, Expiry::classic, true));
  EXPECT_EQ(set.credentials("any").value().password, "secret");
  EXPECT_EQ(set.tls.ca_file + set.tls.cert_file + set.tls.key_file + set.tls.server_name, "cacertkeyserver");
}

TEST(COptions, OfAnAcquire) {
  const auto options = made<redlock_lock_options>(redlock_lock_options_new);
  const LockOptions& set = options->value;
  EXPECT_TRUE(set.auto_renew);
  must(redlock_lock_options_set_ttl(options.get(), 1));
  must(redlock_lock_options_set_wait(options.get(), 2));
  must(redlock_lock_options_set_max_hold(options.get(), 3));
  must(redlock_lock_options_set_stop_margin(options.get(), 4));
  must(redlock_lock_options_set_outage_wait(options.get(), 5));
  must(redlock_lock_options_set_auto_renew(options.get(), false));
  EXPECT_EQ(std::tuple(set.ttl.value().count(), set.wait.count(), set.max_hold.value().count(),
                       set.stop_margin.value().count(), set.outage_wait.value().count(), set.auto_renew),
            std::tuple(1, 2, 3, 4, 5, false));
}

}  // namespace
}  // namespace redlock::c_test
