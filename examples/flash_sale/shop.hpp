#pragma once

#include <charconv>
#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/redis_client.hpp"

namespace flash_sale {

/// Reads a whole number from 1 to `most`, or throws.
inline int parse_number(std::string_view what, const std::string& text, int most) {
  int number = 0;
  const char* const last = text.data() + text.size();
  if (std::from_chars(text.data(), last, number).ptr != last || number < 1 || number > most) {
    throw std::invalid_argument(std::string(what) + " must be a whole number from 1 to " + std::to_string(most));
  }
  return number;
}

inline int parse_stock(const std::string& text) { return parse_number("the stock", text, 1'000'000); }

/// The shop's database, in a Redis server. Its stock is read and written in two steps, which is what needs the lock.
class Shop {
 public:
  Shop(const std::string& host, int port) : redis_(host, port) {}

  /// Starts a new sale.
  void restock(long long items) {
    redis_.command({"DEL", orders_key});
    set_stock(items);
  }

  long long stock() {
    const auto reply = redis_.command({"GET", stock_key});
    return reply.is_nil() ? 0 : std::stoll(reply.text);
  }

  void set_stock(long long items) { redis_.command({"SET", stock_key, std::to_string(items)}); }

  /// An order records how long its buyer waited for the lock.
  void add_order(std::chrono::microseconds wait) {
    redis_.command({"RPUSH", orders_key, std::to_string(wait.count())});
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

  redlock::support::RedisClient redis_;
};

}  // namespace flash_sale
