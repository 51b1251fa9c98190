#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "releases.hpp"
#include "support/programs.hpp"

namespace redlock::compat {

using Words = std::vector<std::string>;

/// The kinds that every release has, as peer.cpp names them.
inline constexpr std::array kinds{"plain", "waiting", "fenced", "several", "shared", "permit", "mutex", "election"};

/// A running peer.cpp that asks for one lock, and keeps it until it is told to release.
class Caller {
 public:
  Caller(const Words& command, const Words& environment) : program_(command, environment) {}

  /// These two wait for its answer.
  ::testing::AssertionResult granted() const;
  ::testing::AssertionResult busy() const;

  std::string token() const;
  std::int64_t fence() const;
  support::Process& process() { return program_.process; }
  std::string pid() const { return std::to_string(program_.process.pid()); }

  /// Empty if the release succeeded, and otherwise the name of the error's code.
  std::string release();

 private:
  std::string answer() const;

  support::Watched program_;
};

/// The clients of one release.
struct Side {
  std::string peer;
  std::string command;
  Words environment;

  static Side of(const Release& release, const Words& environment) {
    return {.peer = release.peer(), .command = release.command(), .environment = environment};
  }
  static Side of_today(const Words& environment) {
    return {.peer = todays_peer, .command = TODAYS_COMMAND, .environment = environment};
  }

  Caller try_for(const std::string& kind, const std::string& name) const {
    return {{peer, "hold", kind, name, "0"}, environment};
  }
  Caller wait_for(const std::string& kind, const std::string& name) const {
    return {{peer, "hold", kind, name, "1h"}, environment};
  }

  /// Runs an action that ends by itself, and returns what it printed.
  std::string ask(Words words) const;

  /// Runs its `redlock` command.
  support::Finished run(Words words) const;

  /// A single try by a new process, as cron makes it.
  support::Finished job(const std::string& name) const { return run({"run", "-n", name, "--", "true"}); }
};

bool has_stayed(const support::Finished& job);

/// A single try can wait only by staying, so this needs no clock.
::testing::AssertionResult starts_at_once(const support::Finished& job);

Words words_of(const std::string& text);
std::string info_field(const support::RedisServer& node, const std::string& name);
[[nodiscard]] bool wait_for_uptime(support::Nodes& nodes, int seconds);

struct Pairing {
  Release release;
  bool old_leads = false;   ///< Whether `one` is the old release, and `other` today's.
  bool restricted = false;  ///< Both have a key prefix, and only the least ACL of the old release's manual.
};

/// For each release that writes this format or a later one: both directions, with and without the ACL.
std::vector<Pairing> pairings(int least_format = 1);

/// The same with one direction, for tests that ask for `old()` and `today()`.
std::vector<Pairing> one_way_pairings(int least_format);

void PrintTo(const Pairing& pairing, std::ostream* out);

/// Nodes that an old release and today's code both use.
class Fleet : public ::testing::TestWithParam<Pairing> {
 protected:
  explicit Fleet(std::size_t node_count = 3) : nodes(node_count) {}

  void SetUp() override;
  void TearDown() override;

  /// Adds the rights that the manual names for <redlock/inspect.hpp>.
  void allow_inspection();

  /// One of the rules in the old release's manual: the least ACL, and then what inspection adds.
  static Words acl_rule(std::size_t number);

  /// The variable that names these nodes, with the user that the pairing calls for.
  static std::string node_list(const Words& addresses);

  Side& old() { return GetParam().old_leads ? one : other; }
  Side& today() { return GetParam().old_leads ? other : one; }

  /// Sets a variable for both sides.
  void use(const std::string& variable);

  std::string side_key(const std::string& name) const { return prefix + "__redlock__:" + name; }

  void on_all(const Words& command);

  /// Waits until the condition holds for all nodes.
  template <class Condition>
  [[nodiscard]] bool on_every_node(Condition condition) {
    return support::eventually([&] { return std::ranges::all_of(nodes, condition); });
  }

  support::Nodes nodes;
  const std::string prefix = GetParam().restricted ? "locks:" : "";
  Side one;
  Side other;
};

}  // namespace redlock::compat
