// The options that other clients put in an address: which are used, which are ignored, and which are refused.

#include <fmt/format.h>

#include <array>
#include <cctype>

#include "address/syntax.hpp"
#include "base/text.hpp"

namespace redlock::address::syntax {
namespace {

using core::is_among;
using core::no_words;

struct Rule {
  std::string_view names;  ///< In lower case, with no punctuation. "*part" is any name with that part.
  Role role;
  std::string_view harmless_values{};  ///< Values that are accepted, since they ask for what we do anyway.
};

// The first rule that fits counts.
constexpr auto rules = std::to_array<Rule>({
    {"*sentinel servicename mastername", Role::sentinel},
    {"addr maxredirects routebylatency routerandomly", Role::cluster},
    {"cluster", Role::cluster, no_words},
    {"user username", Role::user},
    {"password pass pwd auth", Role::password},
    {"db database defaultdatabase", Role::database},
    {"ssl tls", Role::tls},
    {"sslhost sni servername", Role::server_name},
    {"sslcacerts cacert", Role::ca_file},
    {"sslcertfile cert", Role::cert_file},
    {"sslkeyfile key", Role::key_file},
    {"sslcertreqs", Role::verification, "required cert_required optional cert_optional"},
    {"sslcheckhostname verifypeer rejectunauthorized", Role::verification, "true 1 yes on full"},
    {"skipverify insecure", Role::verification, no_words},
    {"sslprotocols", Role::unknown, "none tls12 tls12|tls13 tls13|tls12"},
    {"checkcertificaterevocation", Role::unknown, no_words},
    {"proxy", Role::unknown, "none"},
    {"tunnel", Role::unknown},
    {"keyprefix prefix namespace", Role::key_prefix},
    {"name clientname connectionname", Role::client_name},
    {"*timeout *retry *retries *pool *keepalive *idle *buffer *connmax *maxconn maxactiveconns maxconcurrentdials "
     "healthcheckinterval socketreadsize nodelay family resolvedns lazyconnect abortconnect reconnectonerror",
     Role::harmless},
    {"protocol version unstableresp3 decoderesponses legacyresponses encoding encodingerrors stringnumbers "
     "highintegrity libname libversion libraryname libraryversion setlib disableclientinfo clientinfotag "
     "disableidentity identitysuffix",
     Role::harmless},
    {"allowadmin readonly channelprefix configchannel configcheckseconds tiebreaker highprioritythreads "
     "preserveasyncorder enablereadycheck enableofflinequeue enableautopipelining autoresubscribe "
     "autoresendunfulfilledcommands",
     Role::harmless},
});

// In the order of `Role`.
constexpr std::array setting_names{"user",    "password",    "database", "TLS", "TLS server name",
                                   "CA file", "certificate", "key"};

// In a StackExchange.Redis string, "$GET=name" renames a command.
bool is_name(std::string_view text) {
  take(text, text.starts_with('$') ? 1 : 0);
  return !text.empty() && text.size() <= 64 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
}

// Clients write one name as pool_size, poolSize or --pool-size.
Rule rule_for(std::string_view name) {
  if (is_name(name)) {
    std::string plain = lower_case(name);
    std::erase_if(plain, [](char c) { return c == '_' || c == '-'; });
    for (const Rule& rule : rules) {
      if (is_among(rule.names, plain)) {
        return rule;
      }
    }
  }
  return {"", Role::unknown};
}

// Normalises a value, so that two spellings of the same setting compare equal.
Parsed<std::string> plain_value(Role role, const std::string& value) {
  if (role == Role::tls) {
    const std::optional<bool> on = core::switch_in(value);
    if (!on) {
      return Problem("has a TLS option that is neither true nor false. Write ssl=true or ssl=false.");
    }
    return *on ? "true" : "false";
  }
  if (role == Role::database && !value.empty()) {
    const int database = core::number_in<int>(value).value_or(-1);
    if (database < 0) {
      return malformed("its database is not a number");
    }
    return std::to_string(database);
  }
  return value;
}

// A setting with two different values is refused, because other clients disagree on whether the first or last counts.
Parsed<void> set(std::map<Role, std::string>& settings, Role role, const std::string& typed) {
  return plain_value(role, typed).and_then([&](const std::string& value) -> Parsed<void> {
    std::string& setting = settings[role];
    if (setting.empty()) {
      setting = value;
    } else if (!value.empty() && value != setting) {
      return Problem(fmt::format("gives its {} twice, with different values. Remove one.",
                                 setting_names.at(static_cast<std::size_t>(role))));
    }
    return {};
  });
}

Problem unknown_option(std::string_view name, bool may_be_password) {
  if (may_be_password || !is_name(name)) {
    return Problem(
        "has an unknown option, which is not named since it may be part of a password. Remove it, or write "
        "redis://:password@host with the password percent-encoded.");
  }
  return Problem(fmt::format(
      "has the option \"{}\", which this client cannot follow and which could matter for safety. Remove it.", name));
}

Parsed<std::map<Role, std::string>> settings_of(const Draft& draft) {
  // Sentinel options are looked for first, since such an address can also have options that suggest a cluster.
  if (std::ranges::any_of(draft.options, [](const Option& each) { return role_of(each.name) == Role::sentinel; })) {
    return refusal(Role::sentinel);
  }
  std::map<Role, std::string> settings;
  for (const auto& [role, value] : draft.settings) {
    if (const auto done = set(settings, role, value); !done) {
      return Problem(done.error());
    }
  }
  Role previous = Role::harmless;
  for (const auto& [name, value] : draft.options) {
    const Rule rule = rule_for(name);
    const Role role = is_among(rule.harmless_values, lower_case(value)) ? Role::harmless : rule.role;
    if (role > Role::harmless) {
      return role == Role::unknown ? unknown_option(name, rule.names.empty() && previous == Role::password)
                                   : refusal(role);
    }
    if (const auto done = role <= Role::key_file ? set(settings, role, value) : Parsed<void>(); !done) {
      return Problem(done.error());
    }
    previous = role;
  }
  return settings;
}

Parsed<Address> check_tls(Address address) {
  const TlsOptions& own = address.tls_options;
  if (!address.tls && !(own.ca_file + own.cert_file + own.key_file + own.server_name).empty()) {
    return Problem("has a TLS option, but TLS is off. Use rediss://, ssl=true or --tls.");
  }
  if (own.cert_file.empty() && !own.key_file.empty()) {
    return Problem("has a TLS key, but no certificate. Give both.");
  }
  if (address.tls && address.host.empty()) {
    return Problem("asks for TLS on a Unix socket, where Redis has none. Remove that option.");
  }
  return address;
}

}  // namespace

Role role_of(std::string_view name) { return rule_for(name).role; }

bool has_password(const std::vector<Option>& options) {
  return std::ranges::any_of(options, [](const Option& option) { return role_of(option.name) == Role::password; });
}

std::string_view option_name(std::string_view text) {
  const std::string_view name = take(text, text.substr(0, 66).find_first_of("= \t"));
  take(text, text.find_first_not_of(" \t"));
  return text.starts_with('=') && is_name(name) ? name : "";
}

Problem refusal(Role role) {
  switch (role) {
    case Role::sentinel:
      return Problem(
          "is for Redis Sentinel, whose failover is asynchronous: it can lose a lock and grant it twice. Run three or "
          "five independent masters instead, and list them all.");
    case Role::cluster:
      return Problem(
          "is for Redis Cluster, which puts a key on one master and fails it over: it can lose a lock and grant it "
          "twice. Run three or five independent masters instead, and list them all.");
    case Role::key_prefix:
      return Problem("has a key prefix, which all nodes must share. Move it to key_prefix or REDLOCK_KEY_PREFIX.");
    default:
      return Problem(
          "turns off certificate checks, which this client always makes. Remove that option, and give the authority "
          "that signed the certificate as the TLS ca_file (REDLOCK_TLS_CA_FILE). If it is for another name, give that "
          "as the server_name (REDLOCK_TLS_SERVER_NAME).");
  }
}

Parsed<Address> complete(const Draft& draft) {
  return settings_of(draft).and_then([&](std::map<Role, std::string> settings) {
    const bool tls = settings[Role::tls].empty() ? draft.tls_by_default : settings[Role::tls] == "true";
    return check_tls({.host = draft.host,
                      .port = draft.port.value_or(tls ? draft.tls_port : Address().port),
                      .socket_path = draft.socket_path,
                      .tls = tls,
                      .database = core::number_in<int>(settings[Role::database]).value_or(0),
                      .credentials = {.user = settings[Role::user], .password = settings[Role::password]},
                      .tls_options = {.ca_file = settings[Role::ca_file],
                                      .cert_file = settings[Role::cert_file],
                                      .key_file = settings[Role::key_file],
                                      .server_name = settings[Role::server_name]}});
  });
}

}  // namespace redlock::address::syntax
