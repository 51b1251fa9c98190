#pragma once

#include <future>
#include <list>
#include <redlock/redlock.hpp>
#include <string>
#include <utility>

namespace matching {

/// The Redis server that has the orders, the books and the trades. It is none of the lock's nodes.
struct Exchange {
  std::string host;
  int port = 0;
};

/// A thread for each symbol that this worker owns. The destructor waits until all have ended.
class Desks {
 public:
  explicit Desks(Exchange exchange) : exchange_(std::move(exchange)) {}

  /// Matches the symbol's orders until the partition ends, and then hands it on.
  void open(redlock::Partition partition);

 private:
  Exchange exchange_;
  std::list<std::future<void>> desks_;
};

}  // namespace matching
