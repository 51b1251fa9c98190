#include "desks.hpp"

#include <chrono>
#include <iostream>
#include <sstream>

#include "../common/fenced_redis.hpp"
#include "book.hpp"

namespace matching {
namespace {

// One script takes the order and stores its result, so a worker that dies leaves either both done or neither.
constexpr const char* store_script = R"(
  local name, fence, order_id, book, trades = unpack(ARGV)
  redlock_enter(name, fence)
  redis.call('LPOP', KEYS[1])
  return redlock_once(name .. '/' .. order_id, function()
    redis.call('SET', KEYS[2], book)
    redis.call('APPEND', KEYS[3], trades)
  end))";

/// Keeps one symbol's book in memory. That is safe because the kit refuses this desk once a later one has read the
/// book.
class Desk {
 public:
  Desk(const Exchange& exchange, const redlock::Partition& partition)
      : redis_(exchange.host, exchange.port),
        name_("symbols/" + std::to_string(partition.index())),
        fence_(std::to_string(partition.fence())),
        book_(guarded("GET", name_ + "/book")) {}

  long long waiting() { return redis_.command({"LLEN", inbox_}).integer; }

  /// Waits a moment for an order. Moving the first one to where it is leaves it there for a successor.
  void match_next() {
    const auto next = redis_.command({"BLMOVE", inbox_, inbox_, "LEFT", "LEFT", "0.2"});
    if (next.is_nil()) {
      return;
    }
    Order order;
    std::istringstream text(next.text);
    if (next.text.size() > max_order_bytes || !(text >> order) || !(text >> std::ws).eof()) {
      guarded("LPOP", inbox_);
      std::cerr << name_ + ": dropped an order that is not ID buy|sell QUANTITY PRICE\n";
      return;
    }
    Book after = book_;
    const std::string trades = after.match(order);
    const auto is_new = redis_.eval(store_script, {inbox_, name_ + "/book", name_ + "/trades"},
                                    {name_, fence_, order.id, after.text(), trades});
    if (!is_new.is_nil()) {
      book_ = std::move(after);
    }
  }

 private:
  static constexpr std::size_t max_order_bytes = 200;

  std::string guarded(const std::string& command, const std::string& key) {
    return redis_.eval("return redlock_call(ARGV[1], ARGV[2], ARGV[3], KEYS[1])", {key}, {name_, fence_, command}).text;
  }

  example::FencedRedis redis_;
  std::string name_;
  std::string inbox_ = name_ + "/orders";
  std::string fence_;
  Book book_;
};

/// It takes the partition by value, so that its return hands the partition on, after an error too.
void serve(const Exchange& exchange, redlock::Partition partition) {  // NOLINT(performance-unnecessary-value-param)
  try {
    Desk desk(exchange, partition);
    while (!partition.ended().stop_requested()) {
      desk.match_next();
    }
    // The partition is still held unless it is lost, so the desk finishes the orders that have arrived by now.
    for (long long left = desk.waiting(); left > 0 && !partition.lost().stop_requested(); --left) {
      desk.match_next();
    }
  } catch (const std::exception& error) {
    std::cerr << "symbol " + std::to_string(partition.index()) + ": " + error.what() + '\n';
  }
}

}  // namespace

void Desks::open(redlock::Partition partition) {
  using namespace std::chrono_literals;
  desks_.remove_if([](const std::future<void>& desk) { return desk.wait_for(0s) == std::future_status::ready; });
  desks_.push_back(std::async(std::launch::async, serve, exchange_, std::move(partition)));
}

}  // namespace matching
