#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../common/fenced_redis.hpp"
#include "../common/parse_number.hpp"

namespace flash_sale {

constexpr const char* lock_name = "flash_sale:lock";

inline int parse_stock(const std::string& text) { return example::parse_number("the stock", text, 1, 1'000'000); }

struct Order {
  std::string id;
  std::optional<std::int64_t> fence{};  ///< With none, the shop does not use the kit, and so can oversell.
  std::chrono::microseconds wait{};     ///< How long its buyer waited for the lock.
};

/// The shop's database, in a Redis server. Its stock is read and written in two steps, which is what needs the lock.
/// Both steps throw `example::StaleFence` once a later holder has read.
class Shop {
 public:
  Shop(const std::string& host, int port) : redis_(host, port) {}

  /// Starts a new sale.
  void restock(long long items) {
    redis_.command({"DEL", orders_key});
    redis_.command({"SET", stock_key, std::to_string(items)});
  }

  /// The read enters too. Otherwise an earlier holder's write could land between this read and its write.
  long long stock(const Order& order) {
    const auto reply = order.fence ? redis_.eval("return redlock_call(ARGV[1], ARGV[2], 'GET', KEYS[1])", {stock_key},
                                                 {lock_name, std::to_string(*order.fence)})
                                   : redis_.command({"GET", stock_key});
    return reply.is_nil() ? 0 : std::stoll(reply.text);
  }

  /// A fenced order that is sent again changes nothing.
  void sell(const Order& order, long long items_left) {
    const std::string left = std::to_string(items_left);
    const std::string wait = std::to_string(order.wait.count());
    if (order.fence) {
      redis_.eval(sell_script, {stock_key, orders_key},
                  {lock_name, std::to_string(*order.fence), order.id, left, wait});
    } else {
      redis_.command({"SET", stock_key, left});
      redis_.command({"RPUSH", orders_key, wait});
    }
  }

  long long orders() { return redis_.command({"LLEN", orders_key}).integer; }

  /// Shortest first.
  std::vector<std::chrono::microseconds> waits() {
    std::vector<std::chrono::microseconds> waits;
    for (const auto& order : redis_.command({"SORT", orders_key}).elements) {
      waits.emplace_back(std::stoll(order.text));
    }
    return waits;
  }

 private:
  static constexpr const char* stock_key = "flash_sale:stock";
  static constexpr const char* orders_key = "flash_sale:orders";
  static constexpr const char* sell_script = R"(
    local name, fence, order, left, wait = unpack(ARGV)
    redlock_enter(name, fence)
    redlock_once(order, function()
      redis.call('SET', KEYS[1], left)
      redis.call('RPUSH', KEYS[2], wait)
    end))";

  example::FencedRedis redis_;
};

}  // namespace flash_sale
