#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <ostream>

#include "../cli/command.hpp"
#include "redlock/inspect.hpp"
#include "support/outcome.hpp"
#include "support/port.hpp"
#include "support/programs.hpp"
#include "support/wall_clock.hpp"

namespace redlock {

inline void PrintTo(Expiry expiry, std::ostream* out) { *out << to_string(expiry); }

}  // namespace redlock

namespace redlock::support {

using namespace std::chrono_literals;

/// No test lasts for a third of this, so nothing that takes this long is waited out, and no such lease is renewed.
inline constexpr std::chrono::seconds long_ttl = 30min;

/// A step of a clock that outlasts every lease.
inline constexpr std::chrono::seconds long_step = 2h;

inline constexpr std::array all_modes{Expiry::classic, Expiry::confirmed, Expiry::watched};
inline constexpr std::array modes_with_records{Expiry::confirmed, Expiry::watched};
inline constexpr std::array lock_kinds{"plain", "waiting", "fenced", "several", "shared", "permit"};

/// Asks for a lock of this kind, whose name is the kind's.
inline Result<Lease> take(const Client& client, const std::string& kind, LockOptions options = {.ttl = long_ttl}) {
  if (kind == "several") {
    return client.acquire_all({"several", "several more"}, options);
  }
  if (kind == "shared") {
    return client.acquire_shared(kind, options);
  }
  if (kind == "permit") {
    return client.acquire_permit(kind, 1, options);
  }
  options.fenced = kind == "fenced";
  options.wait = std::max(options.wait, kind == "waiting" ? 20ms : 0ms);
  return client.acquire(kind, options);
}

/// Asks for what such a lock keeps out.
inline Result<Lease> contest(const Client& client, const std::string& kind, const LockOptions& options = {}) {
  return kind == "shared" ? client.acquire(kind, options) : take(client, kind, options);
}

/// The number that follows the label in a reply to INFO, or 0.
inline long long figure_in(const std::string& info, const std::string& label) {
  const std::size_t at = info.find(label);
  return at == std::string::npos ? 0 : std::stoll(info.substr(at + label.size()));
}

/// A server with a wall clock of its own. It has been up for three days.
class Machine : private WallClock, public RedisServer {
 public:
  Machine() : RedisServer(booting(*this)) { set_ahead(0s); }

  /// Returns once the server goes by the new time, since Valkey 9 notices a step up to a millisecond late.
  void set_ahead(std::chrono::seconds shift) const {
    WallClock::set_ahead(shift);
    EXPECT_TRUE(eventually([&] {
      const std::chrono::sys_seconds its{std::chrono::seconds(std::stoll(command({"TIME"}).elements.at(0).text))};
      return std::chrono::abs(std::chrono::system_clock::now() + shift - its) < 1500ms;
    }));
  }

  bool has(const std::string& key) const { return command({"EXISTS", key}).integer == 1; }

  long long figure(const std::string& label) const { return figure_in(command({"INFO", "all"}).text, label); }

 private:
  static ServerSetup booting(const WallClock& clock) {
    clock.set_ahead(-72h);
    ServerSetup setup{.arguments = {"--repl-diskless-sync-delay", "0"}, .environment = clock.environment()};
    // Redis 6.2 always allows DEBUG, and does not know this setting.
    if (!contains(run({"sh", "-c", "${REDLOCK_TEST_SERVER:-redis-server} --version"}).output, "v=6.")) {
      setup.arguments.insert(setup.arguments.end(), {"--enable-debug-command", "yes"});
    }
    return setup;
  }
};

/// Machines, and the settings that the test's clients and commands get.
class Site : public ::testing::Test {
 public:
  explicit Site(std::size_t count = 5) : nodes(count) {
    for (const Machine& node : nodes) {
      options.nodes.push_back(node.address());
    }
  }

  Client open() const { return open_ready(options); }

  /// A client of five nodes that cannot reach the last two, so that it holds a bare quorum.
  Client open_cut_off() const {
    Options its = options;
    its.nodes.at(3) = unanswered_[0].address();
    its.nodes.at(4) = unanswered_[1].address();
    return open_ready(its);
  }

  /// With `command_clock` as the wall clock.
  Words environment() const {
    std::string list;
    for (const std::string& address : options.nodes) {
      list += address + ",";
    }
    Words words = command_clock.environment();
    words.insert(words.end(), {"REDLOCK_NODES=" + list, "REDLOCK_NODE_TIMEOUT=60s",
                               "REDLOCK_MAX_TTL=" + std::to_string(options.max_ttl.count()) + "ms",
                               std::string("REDLOCK_EXPIRY=") + to_string(options.expiry),
                               std::string("REDLOCK_RESTART_GUARD=") + (options.restart_guard ? "1" : "0")});
    return words;
  }

  Finished redlock(Words words) const {
    words.insert(words.begin(), REDLOCK_COMMAND);
    return run(words, environment());
  }

  /// A new process that tries once, as a cron job does.
  Finished try_once(const std::string& name) const { return redlock({"run", "-n", name, "--", "true"}); }

  /// The same in the background, for a job that may stay.
  Watched start_job(const std::string& name) const {
    return {{REDLOCK_COMMAND, "run", "-n", name, "--", "echo", "ran"}, environment()};
  }

  /// Whether such a job stays, and has not run. It is then stopped.
  ::testing::AssertionResult job_stays(const std::string& name) const {
    const Watched job = start_job(name);
    const bool has_spoken = eventually([&] { return contains(job.output(), "\n"); });
    return ::testing::AssertionResult(has_spoken && job.output().starts_with("redlock: staying for")) << job.output();
  }

  /// Turns the guard on, for nodes that clients have long watched.
  void guard_old_nodes() {
    options.restart_guard = true;
    for (const Machine& node : nodes) {
      node.stamp_long_ago();
    }
  }

  /// A process that says "held" once it has the lock, and keeps it.
  Watched start_holder(const std::string& name, const std::string& ttl) const {
    return {{REDLOCK_COMMAND, "run", "--ttl", ttl, name, "--", "sh", "-c", "echo held; exec sleep 3600"},
            environment()};
  }

  void set_nodes_ahead(std::chrono::seconds shift) const {
    for (const Machine& node : nodes) {
      node.set_ahead(shift);
    }
  }

  void on_all(const Words& command) const {
    for (const Machine& node : nodes) {
      const RedisReply reply = node.command(command);
      ASSERT_FALSE(reply.is_error()) << reply.text;
    }
  }

  /// These two wait, since a call returns as soon as a quorum has answered.
  [[nodiscard]] bool all_have(const std::string& key) const {
    return eventually([&] { return std::ranges::all_of(nodes, [&](const Machine& node) { return node.has(key); }); });
  }
  [[nodiscard]] bool none_has(const std::string& key) const {
    return eventually([&] { return std::ranges::none_of(nodes, [&](const Machine& node) { return node.has(key); }); });
  }

  /// Waits until the first `count` nodes are guarded for most of `long_ttl`, and the others vote.
  static ::testing::AssertionResult guards(const Client& client, std::size_t count) {
    const std::string wanted = std::string(count, 'g') + std::string(5 - count, 'v');
    std::string states;
    const bool came = eventually([&] {
      states.clear();
      for (const NodeStatus& node : client.stats().nodes) {
        states += node.state == NodeState::guarded && node.guard_left < long_ttl / 2 ? '?' : *to_string(node.state);
      }
      return states == wanted;
    });
    return ::testing::AssertionResult(came) << "the states start with " << states;
  }

  std::deque<Machine> nodes;
  Options options{.node_timeout = 60s, .max_ttl = long_ttl, .restart_guard = false};
  WallClock command_clock;

 private:
  std::array<Port, 2> unanswered_;
};

/// The parameter is the expiry of every client.
class SiteInMode : public Site, public ::testing::WithParamInterface<Expiry> {
 public:
  explicit SiteInMode(std::size_t count = 5) : Site(count) { options.expiry = GetParam(); }
};

}  // namespace redlock::support
