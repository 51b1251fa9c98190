#include "group/outbox.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

namespace redlock::core {
namespace {

class Outboxes : public ::testing::Test {
 protected:
  std::shared_ptr<Round> send_release(const std::string& name) {
    std::shared_ptr<Round> round = outbox.new_round();
    round->command = {.op = Op::release, .bid = std::make_shared<Bid>(Bid{.names = {name}})};
    outbox.send(round, NodeSet::first(2), false, {});
    return round;
  }

  std::vector<std::shared_ptr<const Batch>> take_batches() {
    std::vector<std::shared_ptr<const Batch>> batches;
    outbox.take(batches, {});
    return batches;
  }

  Outbox outbox{2, *std::pmr::new_delete_resource()};
};

// A round counts the agreement of the batch in which it first left, and so must join no other that has one.
TEST_F(Outboxes, ACommandThatIsSentAgainJoinsNoBatchThatHasLostItsOtherNodes) {
  const std::shared_ptr<Round> missed = send_release("a");
  const std::shared_ptr<Agreement> agreement = missed->agreement;
  take_batches();
  send_release("b");
  outbox.withhold(0);
  outbox.send(missed, NodeSet::of(1), false, {});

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
