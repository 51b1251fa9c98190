#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "../../examples/flash_sale/shop.hpp"
#include "support/eventually.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

::testing::AssertionResult says(const std::string& output, const std::string& words) {
  return ::testing::AssertionResult(output.find(words) != std::string::npos) << output;
}

std::vector<pid_t> children_of(pid_t parent) {
  const std::string id = std::to_string(parent);
  std::ifstream list("/proc/" + id + "/task/" + id + "/children");
  return {std::istream_iterator<pid_t>(list), std::istream_iterator<pid_t>()};
}

TEST(FlashSale, OversellsWithoutTheLockOrTheFenceAndSellsExactlyTheStockWithBoth) {
  const auto [status, output] = run({SALE_PROGRAM, "300"});
  ASSERT_EQ(status, 0) << output;

  const std::size_t second = output.find("no fence");
  const std::size_t third = output.find("the fence kit");
  ASSERT_TRUE(second < third && third != std::string::npos) << output;
  const std::string without_fence = output.substr(second, third - second);
  for (const std::string& control : {output.substr(0, second), without_fence}) {
    EXPECT_TRUE(says(control, "of 300, oversold "));
    EXPECT_FALSE(says(control, "oversold 0"));
  }
  EXPECT_TRUE(says(without_fence, "is paused"));
  for (const char* words : {"is paused", "late write is refused: RL001 stale fence", "killed", "frozen",
                            "restarts empty", "sold 300 of 300, oversold 0", "per second", "p99"}) {
    EXPECT_TRUE(says(output.substr(third), words));
  }
}

TEST(FlashSale, ALaterReadShutsOutAnEarlierHolderAndAnOrderSellsOnce) {
  const RedisServer server;
  flash_sale::Shop shop("127.0.0.1", server.port());
  shop.restock(10);
  const flash_sale::Order earlier{.id = "a", .fence = 1};
  const flash_sale::Order later{.id = "b", .fence = 2};

  EXPECT_EQ(shop.stock(earlier), 10);
  EXPECT_EQ(shop.stock(later), 10);
  EXPECT_THROW(shop.sell(earlier, 9), example::StaleFence);
  shop.sell(later, 9);
  shop.sell(later, 8);
  EXPECT_EQ(shop.stock(later), 9);
  EXPECT_EQ(shop.orders(), 1);
}

TEST(FlashSale, CtrlCLeavesNoProcessAndNoFile) {
  const TempDir logs;
  const TempDir scratch;
  Process sale({SALE_PROGRAM, "1000"},
               {.environment = {"TMPDIR=" + scratch.path()}, .output_file = logs.path() + "/output"});
  ASSERT_TRUE(eventually([&] { return says(logs.read("output"), "is paused"); }, std::chrono::minutes(2)));
  const std::vector<pid_t> children = children_of(sale.pid());
  ASSERT_GE(children.size(), 5U);

  sale.signal(SIGINT);
  EXPECT_EQ(sale.wait(), 128 + SIGINT);
  for (const pid_t child : children) {
    EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(child)));
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST(FlashSale, ABuyerRunsAloneOnTheNodesInTheEnvironment) {
  Nodes nodes(3);
  const auto [status, output] = run({BUYER_PROGRAM, "--stock", "20", nodes[0].address()},
                                    {"REDLOCK_NODES=" + nodes.address_list(), "REDLOCK_RESTART_GUARD=0"});
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(says(output, "got 20 of the 20"));
}

TEST(FlashSale, BadArgumentsAreExplained) {
  for (const char* stock : {"", "0", "-5", "12x", "99999999999"}) {
    const auto [status, output] = run({SALE_PROGRAM, stock});
    EXPECT_EQ(status, 1);
    EXPECT_TRUE(says(output, "the stock must be a whole number"));
  }
  EXPECT_TRUE(says(run({BUYER_PROGRAM}).output, "Usage:"));
}

}  // namespace
}  // namespace redlock::support
