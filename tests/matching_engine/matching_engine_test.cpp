#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "../../examples/matching_engine/book.hpp"
#include "redlock/redlock.hpp"
#include "support/programs.hpp"

namespace redlock::support {
namespace {

constexpr int symbol_count = 64;

TEST(Book, TradesAtTheBestPriceAndThenInOrderOfArrival) {
  matching::Book book("a sell 5 101\nb sell 5 100\nc sell 5 100\nd buy 5 98\ne buy 5 99\nf sell 5 102\n");
  EXPECT_EQ(book.match({"g", "buy", 7, 100}), "g b 5 100\ng c 2 100\n");
  EXPECT_EQ(book.match({"h", "buy", 9, 101}), "h c 3 100\nh a 5 101\n");
  EXPECT_EQ(book.match({"i", "sell", 8, 99}), "i h 1 101\ni e 5 99\n");
  EXPECT_EQ(book.text(), "d buy 5 98\nf sell 5 102\ni sell 2 99\n");
}

class MatchingEngine : public ::testing::Test {
 protected:
  Watched start(const std::string& name) const {
    return {{ENGINE_PROGRAM, "work", name, "127.0.0.1", std::to_string(exchange_.port())}, environment_for(nodes_)};
  }

  Finished ask_for_owner(const std::string& symbol) const {
    return run({ENGINE_PROGRAM, "owner", symbol}, environment_for(nodes_));
  }

  static std::string key(int symbol, const std::string& part) {
    return "symbols/" + std::to_string(symbol) + "/" + part;
  }

  /// Sends each symbol a new order twice, and matches it once here, as an engine with no faults would.
  void send_orders() {
    const auto draw = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random_); };
    for (int symbol = 0; symbol < symbol_count; ++symbol) {
      const matching::Order order{std::to_string(++sent_), draw(0, 1) == 0 ? "buy" : "sell", draw(1, 9), draw(98, 102)};
      const std::string text =
          order.id + ' ' + order.side + ' ' + std::to_string(order.quantity) + ' ' + std::to_string(order.price);
      redis_.command({"RPUSH", key(symbol, "orders"), text, text});
      expected_[key(symbol, "trades")] += books_.try_emplace(symbol, "").first->second.match(order);
      expected_[key(symbol, "book")] = books_.at(symbol).text();
    }
  }

  bool all_are_matched() { return redis_.command({"KEYS", "symbols/*/orders"}).elements.empty(); }

  /// Waits until these workers, and no others, have even shares. Orders flow meanwhile, so they meet each hand-over.
  bool trade_until_shared_by(const std::vector<std::string>& workers) {
    return eventually([&] {
      if (all_are_matched()) {
        send_orders();
      }
      std::map<std::string, std::size_t> shares;
      for (const auto& owner : symbols_.owners().value_or(Owners(symbol_count))) {
        ++shares[owner ? owner->payload : "nobody"];
      }
      return shares.size() == workers.size() && std::ranges::all_of(workers, [&](const std::string& worker) {
               return shares[worker] - (symbol_count / workers.size()) <= 1;
             });
    });
  }

  /// Freezes the only worker while a desk waits for an order, and sends one. That desk will write when it wakes.
  bool freeze_before_a_write(Process& worker) {
    return eventually([&] {
      worker.thaw();
      if (!all_are_matched()) {
        return false;
      }
      worker.freeze();
      redis_.command({"MULTI"});
      redis_.command({"INFO", "clients"});
      send_orders();
      return redis_.command({"EXEC"}).elements.at(0).text.find("\nblocked_clients:0") == std::string::npos;
    });
  }

  void expect_each_order_matched_once() {
    ASSERT_TRUE(eventually([&] { return all_are_matched(); }));
    for (const auto& [name, text] : expected_) {
      ASSERT_EQ(redis_.command({"GET", name}).text, text) << name;
    }
    EXPECT_TRUE(std::ranges::any_of(
        expected_, [](const auto& entry) { return entry.first.ends_with("trades") && !entry.second.empty(); }));
  }

  Nodes nodes_{3};
  RedisServer exchange_;
  RedisClient redis_ = exchange_.connect();
  Partitions symbols_{nodes_.open(), "symbols", symbol_count};
  std::mt19937 random_{std::random_device{}()};
  int sent_ = 0;
  std::map<int, matching::Book> books_;
  std::map<std::string, std::string> expected_;
};

TEST_F(MatchingEngine, MatchesEachOrderOnceWhileWorkersJoinLeavePauseAndDie) {
  Watched paused = start("paused");
  ASSERT_TRUE(trade_until_shared_by({"paused"})) << paused.output();
  ASSERT_TRUE(freeze_before_a_write(paused.process));

  Watched leaver = start("leaver");
  Watched victim = start("victim");
  ASSERT_TRUE(trade_until_shared_by({"leaver", "victim"})) << leaver.output() << victim.output();
  ASSERT_TRUE(eventually([&] { return all_are_matched(); }));
  paused.process.thaw();
  EXPECT_TRUE(paused.says("RL001 stale fence")) << paused.output();
  ASSERT_TRUE(trade_until_shared_by({"paused", "leaver", "victim"})) << paused.output();

  send_orders();
  victim.process.signal(SIGKILL);
  leaver.process.signal(SIGTERM);
  ASSERT_TRUE(trade_until_shared_by({"paused"})) << paused.output();
  EXPECT_EQ(leaver.process.wait(), 0) << leaver.output();
  expect_each_order_matched_once();
}

TEST_F(MatchingEngine, AWorkerThatIsStoppedFinishesTheOrdersThatHaveArrived) {
  Watched worker = start("alpha");
  ASSERT_TRUE(trade_until_shared_by({"alpha"})) << worker.output();
  send_orders();
  ASSERT_TRUE(eventually([&] { return all_are_matched(); }));
  EXPECT_EQ(ask_for_owner("17").output, "alpha\n");

  worker.process.freeze();
  for (int round = 0; round < 10; ++round) {
    send_orders();
  }
  worker.process.signal(SIGTERM);
  worker.process.thaw();
  EXPECT_EQ(worker.process.wait(), 0) << worker.output();
  ASSERT_TRUE(all_are_matched());
  expect_each_order_matched_once();
  EXPECT_EQ(ask_for_owner("17").output, "nobody\n");
}

TEST_F(MatchingEngine, ABadOrderIsDroppedAndHoldsUpNoOther) {
  redis_.command({"RPUSH", key(0, "orders"), "a sell 5 100", "", "b hold 1 100", "c buy 0 100", "d buy 1 100.5",
                  "e buy 99999999999 100", std::string(5000, 'f') + " buy 1 100", "g buy 2 100"});
  const Watched worker = start("alpha");
  ASSERT_TRUE(eventually([&] { return all_are_matched(); })) << worker.output();
  EXPECT_EQ(redis_.command({"GET", key(0, "trades")}).text, "g a 2 100\n");
  EXPECT_EQ(redis_.command({"GET", key(0, "book")}).text, "a sell 3 100\n");
  EXPECT_TRUE(worker.says("symbols/0: dropped an order"));

  EXPECT_EQ(ask_for_owner("64").output, "the symbol must be a whole number from 0 to 63\n");
  EXPECT_TRUE(run({ENGINE_PROGRAM}).output.starts_with("usage:"));
}

}  // namespace
}  // namespace redlock::support
