#include "group/outbox.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

namespace redlock::core {
namespace {

class Outboxes : public ::testing::Test {
 protected:
  std::shared_ptr<Round> send_release(const std::string& name) {
    return outbox.send(command::Release{std::make_shared<Bid>(Bid{.names = {name}})}, NodeSet::first(2), false, {});
  }

  std::vector<std::shared_ptr<const Batch>> take_batches() {
    std::vector<std::shared_ptr<const Batch>> batches;
    outbox.take(batches, {});
    return batches;
  }

  const Config config{.nodes = {"a", "b"}};
  Outbox outbox{config};
};

// A round counts the agreement of the batch in which it first left, and so must join no other that has one.
TEST_F(Outboxes, ACommandThatIsSentAgainJoinsNoBatchThatHasLostItsOtherNodes) {
  const std::shared_ptr<Round> missed = send_release("a");
  const std::shared_ptr<Agreement> agreement = missed->agreement;
  take_batches();
  send_release("b");
  outbox.withhold(0);
  outbox.send_again(missed, 1, false, {});

  EXPECT_EQ(missed->agreement, agreement);
  const auto batches = take_batches();
  ASSERT_EQ(batches.size(), 2U);
  for (const auto& batch : batches) {
    EXPECT_TRUE(batch->to == NodeSet::of(1));
    EXPECT_EQ(batch->commands.size(), 1U);
  }
}

}  // namespace
}  // namespace redlock::core
