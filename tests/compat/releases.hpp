#pragma once

#include <algorithm>
#include <array>
#include <ostream>
#include <string>

namespace redlock::compat {

/// An earlier release, as `run` has built it.
struct Release {
  const char* version;
  int format;            ///< The version of the stored format that it writes.
  const char* acl_page;  ///< The page of its manual that has the least ACL.

  std::string source() const { return OLD_RELEASES "/" + std::string(version) + "/source"; }
  std::string command() const { return OLD_RELEASES "/" + std::string(version) + "/tests/bin/redlock"; }
  std::string peer() const { return PEERS "/compat_peer_" + std::string(version); }

  /// One of its examples, built against today's library.
  std::string example(const std::string& name) const {
    return OLD_EXAMPLES "/" + std::string(version) + "/bin/example_" + name;
  }
};

inline constexpr std::array<Release, 2> old_releases{
    {{.version = "0.1.0", .format = 1, .acl_page = "docs/security.md"},
     {.version = "0.2.0", .format = 2, .acl_page = "docs/operations.md"}}};

inline constexpr const char* todays_peer = PEERS "/compat_peer_today";

/// A test's name may have no dots.
inline void PrintTo(const Release& release, std::ostream* out) {
  std::string name = release.version;
  std::ranges::replace(name, '.', '_');
  *out << name;
}

}  // namespace redlock::compat
