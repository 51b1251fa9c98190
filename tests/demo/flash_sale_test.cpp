#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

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

TEST(FlashSale, OversellsWithoutTheLockAndSellsExactlyTheStockWithIt) {
  const auto [status, output] = run({SALE_PROGRAM, "300"});
  ASSERT_EQ(status, 0) << output;

  const std::size_t second_sale = output.find("with the lock");
  ASSERT_NE(second_sale, std::string::npos) << output;
  EXPECT_TRUE(says(output.substr(0, second_sale), "of 300, oversold "));
  EXPECT_FALSE(says(output.substr(0, second_sale), "oversold 0"));
  for (const char* words : {"killed", "frozen", "restarts empty", "sold 300 of 300, oversold 0", "per second", "p99"}) {
    EXPECT_TRUE(says(output.substr(second_sale), words));
  }
}

TEST(FlashSale, CtrlCLeavesNoProcessAndNoFile) {
  const TempDir logs;
  const TempDir scratch;
  Process sale({SALE_PROGRAM, "1000"},
               {.environment = {"TMPDIR=" + scratch.path()}, .output_file = logs.path() + "/output"});
  ASSERT_TRUE(eventually([&] { return says(logs.read("output"), "frozen"); }, std::chrono::minutes(2)));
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
