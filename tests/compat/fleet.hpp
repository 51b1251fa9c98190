#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/programs.hpp"

namespace redlock::compat {

using Words = std::vector<std::string>;

/// As peer.cpp names them.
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
  Words environment;

  Caller try_for(const std::string& kind, const std::string& name) const {
    return {{peer, "hold", kind, name, "0"}, environment};
  }
  Caller wait_for(const std::string& kind, const std::string& name) const {
    return {{peer, "hold", kind, name, "1h"}, environment};
  }

  /// Runs an action that ends by itself, and returns what it printed.
  std::string ask(Words words) const;
};

struct Pairing {
  bool first_leads = false;  ///< Whether `one` is the first release, and `other` today's.
  bool restricted = false;   ///< Both have a key prefix, and only the least ACL of the first release's manual.
};

inline constexpr std::array<Pairing, 4> pairings{{{true, false}, {false, false}, {true, true}, {false, true}}};

void PrintTo(const Pairing& pairing, std::ostream* out);

/// Nodes that both releases use. Each test runs in both directions, with and without the ACL.
class Fleet : public ::testing::TestWithParam<Pairing> {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Adds the rights that the manual names for <redlock/inspect.hpp>.
  void allow_inspection();

  void on_all(const Words& command);

  support::Nodes nodes{3};
  const std::string prefix = GetParam().restricted ? "locks:" : "";
  Side one;
  Side other;
};

}  // namespace redlock::compat
