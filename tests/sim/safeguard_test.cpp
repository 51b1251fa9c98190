#include "sim/safeguard.hpp"

namespace redlock::sim {
namespace {

TEST_P(Safeguard, AGuardedNodeDoesNotCountInARenewal) {
  world.setup.config.node_timeout = 1s;
  world.setup.config.expiry = Expiry::classic;
  // After the restarts this client only renews, so that is all that its lack of a guard changes.
  Client& a = join({.ignores_guard = removed()});
  const Call& late = bid_against_a_renewal(a, join(), lock(1s));
  restart(3);
  restart(4);
  world.run_for(1s);

  EXPECT_TRUE(late.granted());
  expect_double_grant_only_if_removed();
}

TEST_P(Safeguard, EachAttemptHasAFreshToken) {
  const auto reuse_token = [](std::shared_ptr<const core::Bid>& bid) {
    core::Bid changed = *bid;
    changed.token = changed.ticket.empty() ? changed.token : *changed.ticket;
    bid = std::make_shared<core::Bid>(changed);
  };
  tamper_if_removed([=](core::Batch& batch, testing::Keyspace& data) {
    using namespace core::command;
    changing_commands<Claim>([&](Claim& claim) { reuse_token(claim.ballot.bid); })(batch, data);
    changing_commands<Renew>([&](Renew& renew) { reuse_token(renew.ballot.bid); })(batch, data);
    changing_commands<Release>([&](Release& release) { reuse_token(release.bid); })(batch, data);
  });
  // The claims of a client that hears no notices never stand, so each refusal is followed by its clean-up.
  Client& a = join({.listens = false});
  Client& b = join();
  occupy({0, 1}, 20ms);
  occupy({3, 4}, 400ms);

  // The first attempt and its clean-up are stranded on an old connection to n2. A later one wins n0, n1 and n2.
  a.link(2).stall(300ms);
  Call& lease = a.acquire(lock(3s, 1s));
  world.run_for(10ms);
  a.link(2).reset(false);
  ASSERT_TRUE(finish(lease).granted());
  ASSERT_LT(world.now(), 300ms);
  world.run_for(500ms);
  finish(b.acquire(lock()));
  expect_double_grant_only_if_removed();
}

// This also covers the other files whose names end in _rules_test.cpp.
INSTANTIATE_TEST_SUITE_P(Mutation, Safeguard, ::testing::Bool(),
                         [](const auto& run) { return run.param ? "Removed" : "InPlace"; });

}  // namespace
}  // namespace redlock::sim
