#pragma once

#include <string_view>

namespace redlock::redis {

/// Files of `scripts/`, joined and embedded at build time.
struct Script {
  std::string_view source;
  std::string_view sha1;
};

extern const Script claim_script;
extern const Script renew_script;
extern const Script release_script;

}  // namespace redlock::redis
