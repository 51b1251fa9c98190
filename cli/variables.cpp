#include "variables.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>
#include <utility>

#include "text.hpp"

namespace redlock::cli {
namespace {

constexpr std::string_view family = "REDLOCK";

constexpr auto setting_variables = std::to_array<std::string_view>(
    {"REDLOCK_NODES", "REDLOCK_KEY_PREFIX", "REDLOCK_NODE_TIMEOUT", "REDLOCK_MAX_TTL", "REDLOCK_EXPIRY",
     "REDLOCK_RESTART_GUARD", "REDLOCK_ALLOW_EVICTION", "REDLOCK_PASSWORD_FILE", "REDLOCK_TLS_CA_FILE",
     "REDLOCK_TLS_CERT_FILE", "REDLOCK_TLS_KEY_FILE", "REDLOCK_TLS_SERVER_NAME"});

constexpr std::array other_variables{
    // `redlock run` sets these for its command, which may call it again.
    "REDLOCK_NAME", "REDLOCK_FENCE", "REDLOCK_PERMITS",
    // redlock-chaos sets this for each copy of a service.
    "REDLOCK_REPLICA",
    // Kubernetes sets these in every pod, for each Service whose name starts with "redlock".
    "*_SERVICE_HOST", "*_SERVICE_PORT_*", "*_PORT", "*_PORT_[0-9]*_*",
    // Builds, tests and benchmarks use these.
    "REDLOCK_VERSION", "REDLOCK_BUILD_*", "REDLOCK_TEST_*", "REDLOCK_BENCH_*"};

// Other programs' names for our settings. Matching these by similar spelling would suggest the wrong variable.
constexpr auto synonyms = std::to_array<std::pair<const char*, std::string_view>>({
    {"*UR[LI]*", "REDLOCK_NODES"},
    {"*HOST*", "REDLOCK_NODES"},
    {"*ADDR*", "REDLOCK_NODES"},
    {"*ENDPOINT*", "REDLOCK_NODES"},
    {"*SERVERS", "REDLOCK_NODES"},
    {"USER*", "REDLOCK_NODES"},
    {"D*B*", "REDLOCK_NODES"},
    {"*PASS*", "REDLOCK_PASSWORD_FILE"},
    {"*AUTH*", "REDLOCK_PASSWORD_FILE"},
    {"NAMESPACE", "REDLOCK_KEY_PREFIX"},
    {"*CACERT*", "REDLOCK_TLS_CA_FILE"},
});

// This also drops the byte order mark or the space that an env file can leave in a name.
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char each : name) {
    if (const auto byte = static_cast<unsigned char>(each); std::isalnum(byte) != 0) {
      letters += static_cast<char>(std::toupper(byte));
    }
  }
  return letters;
}

// The share of their letters that two words have in the same order.
double likeness(std::string_view one, std::string_view other) {
  std::vector<int> shared(other.size() + 1);
  for (const char letter : one) {
    const std::vector<int> before = shared;
    for (std::size_t at = 0; at < other.size(); ++at) {
      shared[at + 1] = letter == other[at] ? before[at] + 1 : std::max(before[at + 1], shared[at]);
    }
  }
  return shared.back() / static_cast<double>(one.size() + other.size());
}

std::string_view nearest_variable(const std::string& letters) {
  for (const auto& [pattern, variable] : synonyms) {
    if (fnmatch(pattern, letters.c_str(), 0) == 0) {
      return variable;
    }
  }
  return std::ranges::max(setting_variables, {}, [&](std::string_view variable) {
    return likeness(letters, letters_of(variable.substr(family.size())));
  });
}

bool is_known_variable(const std::string& name) {
  return std::ranges::count(setting_variables, name) > 0 ||
         std::ranges::any_of(other_variables, [&](const char* each) { return fnmatch(each, name.c_str(), 0) == 0; });
}

}  // namespace

std::vector<std::string> variable_warnings() {
  std::vector<std::string> warnings;
  for (char* const* each = environ; *each; ++each) {
    const std::string_view entry = *each;
    const std::string name(entry.substr(0, std::min<std::size_t>(entry.find('='), 200)));
    const std::string letters = letters_of(name);
    if (letters.starts_with(family) && !is_known_variable(name)) {
      warnings.push_back(fmt::format("there is no variable {}, so it is ignored. The nearest is {}", escaped(name),
                                     nearest_variable(letters.substr(family.size()))));
    }
    if (entry.starts_with("REDLOCK_KEY_PREFIX=\"") || entry.starts_with("REDLOCK_KEY_PREFIX='")) {
      warnings.emplace_back(
          "REDLOCK_KEY_PREFIX has quotes, which are part of every key, so clients without them are not excluded. If "
          "an env file left them, stop all clients that have them, and remove them");
    }
  }
  std::ranges::sort(warnings);
  return warnings;
}

}  // namespace redlock::cli
