#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <string>

#include "redlock/redlock.hpp"
#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"
#include "support/outcome.hpp"
#include "support/programs.hpp"

namespace redlock::support {

/// Five servers, and two clients that stand for two machines.
class Family : public ::testing::Test {
 protected:
  /// Waits until the nodes from `first` on have exactly this many waiters for the name.
  [[nodiscard]] bool queued(const std::string& name, long long waiters, std::size_t first = 0) {
    return eventually([&] {
      return std::all_of(nodes.begin() + static_cast<std::ptrdiff_t>(first), nodes.end(), [&](const RedisServer& node) {
        return node.command({"ZCARD", "__redlock__:queue:" + name}).integer == waiters;
      });
    });
  }

  /// Waits until this client has that many acquires under way.
  [[nodiscard]] static bool waiting(const Client& caller, std::uint64_t calls) {
    return eventually([&] { return caller.stats().waiting == calls; });
  }

  /// Waits until nothing is stored but the fence floors, which are meant to stay.
  [[nodiscard]] bool nothing_left() {
    return eventually([&] {
      return std::ranges::all_of(nodes, [](const RedisServer& node) { return node.count_lock_keys() == 0; });
    });
  }

  void on_every_node(const std::vector<std::string>& words) {
    for (const RedisServer& node : nodes) {
      ASSERT_FALSE(node.command(words).is_error());
    }
  }

  /// Deletes every key until a renewal notices. One that comes halfway through puts the keys back.
  [[nodiscard]] bool wipe_until(const std::stop_token& lost) {
    return eventually([&] {
      on_every_node({"FLUSHALL"});
      return lost.stop_requested();
    });
  }

  Nodes nodes;
  const Client client = nodes.open();
  const Client other = nodes.open();
};

template <class Function>
auto on_another_thread(Function function) {
  return std::async(std::launch::async, std::move(function));
}

}  // namespace redlock::support
