// redlock/testing.h, and the calls of a client that need no real server.

#include <array>
#include <string>

#include "fixture.hpp"

namespace redlock::c_test {
namespace {

class CFakeNodes : public ::testing::Test {
 protected:
  bool is_held() const {
    bool answer = false;
    must(redlock_fake_nodes_is_held(nodes.get(), name, &answer));
    return answer;
  }

  bool advance_to_next_timer(std::int64_t limit_ms) const {
    bool has_advanced = false;
    must(redlock_fake_nodes_advance_to_next_timer(nodes.get(), limit_ms, &has_advanced));
    return has_advanced;
  }

  int code_of_acquire() const {
    redlock_lease* lease = nullptr;
    const int code = code_of(redlock_acquire(client.get(), name, options.get(), &lease));
    redlock_lease_free(lease);
    return code;
  }

  const redlock_bytes name = redlock_text("cart");
  Own<redlock_fake_nodes> nodes = made<redlock_fake_nodes>(redlock_fake_nodes_new, 1U);
  Own<redlock_options> settings = made<redlock_options>(redlock_options_new);
  Own<redlock_client> client = made<redlock_client>(redlock_fake_nodes_open, nodes.get(), settings.get());
  Own<redlock_lock_options> options = made<redlock_lock_options>(redlock_lock_options_new);
};

TEST_F(CFakeNodes, ABlockingCallMovesTheClock) {
  must(redlock_fake_nodes_hold(nodes.get(), name, REDLOCK_FOREVER));
  must(redlock_lock_options_set_wait(options.get(), 60'000));
  EXPECT_EQ(code_of_acquire(), REDLOCK_BUSY);
  must(redlock_fake_nodes_advance(nodes.get(), 5));
  EXPECT_EQ(redlock_fake_nodes_elapsed_ms(nodes.get()), 60'005);
  EXPECT_TRUE(is_held());
  must(redlock_fake_nodes_release(nodes.get(), name));
  EXPECT_FALSE(is_held());
}

TEST_F(CFakeNodes, AnEventLoopMovesItFromTimerToTimer) {
  must(redlock_fake_nodes_hold(nodes.get(), name, REDLOCK_FOREVER));
  must(redlock_lock_options_set_wait(options.get(), 60'000));
  const auto queue = made<redlock_queue>(redlock_queue_new, 1U);
  must(redlock_async_acquire(client.get(), name, options.get(), redlock_post_lease, redlock_queue_user(queue.get())));
  Own<redlock_completion> result;
  while (!result && advance_to_next_timer(REDLOCK_FOREVER)) {
    result = made<redlock_completion>(redlock_queue_take, queue.get(), 0);
  }
  ASSERT_TRUE(result && result->error);
  EXPECT_EQ(result->error->code, REDLOCK_BUSY);
  EXPECT_EQ(redlock_fake_nodes_elapsed_ms(nodes.get()), 60'000);

  client.reset();
  EXPECT_FALSE(advance_to_next_timer(REDLOCK_FOREVER));
  EXPECT_TRUE(advance_to_next_timer(61'000));
  EXPECT_EQ(redlock_fake_nodes_elapsed_ms(nodes.get()), 61'000);
}

TEST_F(CFakeNodes, LoseALeaseAndGoDown) {
  const auto lease = made<redlock_lease>(redlock_acquire, client.get(), name, options.get());
  must(redlock_fake_nodes_force_loss(nodes.get(), name));
  EXPECT_FALSE(redlock_lease_valid(lease.get()));
  must(redlock_fake_nodes_take_down(nodes.get(), 0));
  EXPECT_EQ(code_of_acquire(), REDLOCK_UNAVAILABLE);
  must(redlock_fake_nodes_bring_up(nodes.get(), 0));
  EXPECT_EQ(code_of_acquire(), 0);
}

TEST_F(CFakeNodes, RefuseBadArguments) {
  redlock_fake_nodes* none = nodes.get();
  EXPECT_EQ(code_of(redlock_fake_nodes_new(0, &none)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(none, nullptr);
  EXPECT_EQ(code_of(redlock_fake_nodes_advance(nullptr, 1)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(redlock_fake_nodes_is_held(nodes.get(), name, nullptr)), REDLOCK_INVALID_ARGUMENT);
  EXPECT_EQ(code_of(redlock_fake_nodes_take_down(nodes.get(), 1)), REDLOCK_INVALID_ARGUMENT);
}

TEST_F(CFakeNodes, ACopyOfTheOptionsIsIndependent) {
  must(redlock_options_set_max_ttl(settings.get(), 1000));
  const auto copy = made<redlock_options>(redlock_options_copy, settings.get());
  must(redlock_options_set_max_ttl(settings.get(), 60'000));
  client = made<redlock_client>(redlock_fake_nodes_open, nodes.get(), copy.get());
  must(redlock_lock_options_set_ttl(options.get(), 2000));
  EXPECT_EQ(code_of_acquire(), REDLOCK_INVALID_ARGUMENT);
}

TEST_F(CFakeNodes, AnAsyncCloseOutlastsItsHandle) {
  const auto lease = made<redlock_lease>(redlock_acquire, client.get(), name, options.get());
  Later<> closed;
  must(redlock_async_client_close(client.get(), Later<>::callback, &closed));
  client.reset();
  EXPECT_EQ(closed.code(), 0);
  EXPECT_FALSE(redlock_lease_valid(lease.get()));
  EXPECT_TRUE(is_held());
}

TEST_F(CFakeNodes, MetricsComeAsAPage) {
  EXPECT_EQ(code_of_acquire(), 0);
  const std::array names{"pool", "le"};
  const std::array values{"a", "b"};
  const std::string page = made<char>(redlock_client_metrics, client.get(), names.data(), values.data(), 1U).get();
  EXPECT_NE(page.find("\nredlock_acquire_wait_seconds_bucket{pool=\"a\",le=\"0.00025\"} 1\n"), std::string::npos);
  char* text = nullptr;
  EXPECT_EQ(code_of(redlock_client_metrics(client.get(), names.data(), values.data(), 2, &text)),
            REDLOCK_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace redlock::c_test
