#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "protocol/request.hpp"
#include "protocol/shared_numbers.hpp"

namespace redlock::core {

/// What one attempt asks for. If it is granted, the lease renews and releases the same bid.
struct Bid {
  Kind kind = Kind::exclusive;
  Names names{};  ///< All or none are taken. A semaphore has one name.
  std::string token{};
  MostlyEmpty<std::string> ticket{};       ///< The caller's place in the queue. Empty if it does not wait.
  MostlyEmpty<std::vector<int>> places{};  ///< For a semaphore: which of its permits, from 0 to `permits - 1`.
  int permits = 0;  ///< The semaphore's size, or 0 if it is not known, as for a lease that has come from a handle.
  bool may_have_records = true;  ///< False if the lease was taken under `classic` expiry, which writes none.
  MostlyEmpty<std::string> payload{};

  std::size_t key_count() const { return kind == Kind::permit ? places->size() : names.size(); }
};

/// What a round tells the nodes to write into the lease's record.
struct Promise {
  std::uint64_t version = 0;  ///< It rises with each round, which shows a watcher that the holder is alive.
  Millis span{};              ///< The most validity that the holder may count on, from the round's start.
  WallTime due = 0;           ///< For the index: when the lease will have missed a renewal. It is only a hint.
};

/// Whether a fence can be proposed above this floor, and still leave room for 2^50 more.
constexpr bool leaves_room(NodeTime floor) { return floor >= 0 && floor < shared_numbers::floor_limit; }

/// What the nodes vote on: to keep the keys of this bid for `ttl`.
struct Ballot {
  std::shared_ptr<const Bid> bid{};
  Millis ttl{};
  Promise promise{};
};

}  // namespace redlock::core
