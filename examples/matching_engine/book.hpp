#pragma once

#include <algorithm>
#include <istream>
#include <iterator>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace matching {

/// As text it is "ID buy|sell QUANTITY PRICE".
struct Order {
  std::string id;
  std::string side;
  int quantity = 0;
  int price = 0;

  friend std::istream& operator>>(std::istream& text, Order& order) {
    text >> order.id >> order.side >> order.quantity >> order.price;
    if ((order.side != "buy" && order.side != "sell") || order.quantity < 1 || order.price < 1) {
      text.setstate(std::ios::failbit);
    }
    return text;
  }
};

/// One symbol's resting orders, oldest first. A real engine would index them by price, and store only what changed.
class Book {
 public:
  explicit Book(const std::string& text) {
    std::istringstream lines(text);
    orders_.assign(std::istream_iterator<Order>(lines), {});
  }

  /// Trades at the best price first, and keeps what is left. Each trade is a line "TAKER MAKER QUANTITY PRICE".
  std::string match(Order order) {
    const int sign = order.side == "buy" ? 1 : -1;
    const auto rank = [&](const Order& other) { return std::pair(other.side == order.side, sign * other.price); };
    std::ostringstream trades;
    while (order.quantity > 0) {
      const auto best = std::ranges::min_element(orders_, {}, rank);
      if (best == orders_.end() || best->side == order.side || sign * best->price > sign * order.price) {
        orders_.push_back(order);
        break;
      }
      const int quantity = std::min(order.quantity, best->quantity);
      trades << order.id << ' ' << best->id << ' ' << quantity << ' ' << best->price << '\n';
      order.quantity -= quantity;
      best->quantity -= quantity;
      if (best->quantity == 0) {
        orders_.erase(best);
      }
    }
    return trades.str();
  }

  std::string text() const {
    std::ostringstream lines;
    for (const Order& order : orders_) {
      lines << order.id << ' ' << order.side << ' ' << order.quantity << ' ' << order.price << '\n';
    }
    return lines.str();
  }

 private:
  std::vector<Order> orders_;
};

}  // namespace matching
