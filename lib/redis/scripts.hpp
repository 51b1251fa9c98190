#pragma once

#include <array>
#include <string_view>

namespace redlock::redis {

/// Files of `scripts/`, joined and embedded at build time.
struct Script {
  std::string_view source;
  std::string_view sha1;
};

extern const Script fence_script;
extern const Script claim_script;
extern const Script renew_script;
extern const Script swap_script;
extern const Script release_script;
extern const Script watch_script;
extern const Script check_script;
extern const Script sweep_script;
extern const Script revise_script;
extern const Script unlist_script;
extern const Script inspect_script;
extern const Script shorten_script;
extern const Script contended_script;

/// The handshake loads these, so the least ACL can call them.
inline constexpr std::array lock_scripts{
    &fence_script, &claim_script,  &renew_script,  &swap_script,    &release_script, &watch_script,    &check_script,
    &sweep_script, &revise_script, &unlist_script, &inspect_script, &shorten_script, &contended_script};

// These are rarely needed, and are sent whole.
extern const Script scan_script;
extern const Script raise_script;

}  // namespace redlock::redis
