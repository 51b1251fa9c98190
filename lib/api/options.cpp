#include "redlock/options.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "net/file.hpp"

namespace redlock {
namespace {

using core::trimmed;

Result<bool> parse_switch(std::string_view text) {
  if (const std::optional<bool> on = core::switch_in(text)) {
    return *on;
  }
  return tl::unexpected(Error(Errc::invalid_argument, core::quoted(text) + " is neither on nor off. Write 1 or 0."));
}

std::string_view variable_with_quotes(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is no other way to read it.
  return trimmed(value ? value : "");
}

// Docker's --env-file, and a Kubernetes ConfigMap made from such a file, leave a value's quotes in it.
std::string_view variable(const char* name) {
  const std::string_view value = variable_with_quotes(name);
  const bool is_quoted =
      (value.starts_with('"') || value.starts_with('\'')) && value.find(value.front(), 1) == value.size() - 1;
  return is_quoted ? trimmed(value.substr(1, value.size() - 2)) : value;
}

template <class T>
Result<void> read_variable(const char* name, Result<T> (*parse)(std::string_view), T& setting) {
  if (variable(name).empty()) {
    return {};
  }
  const Result<T> value = parse(variable(name));
  if (!value) {
    return tl::unexpected(Error(Errc::invalid_argument, fmt::format("{}: {}", name, value.error().message())));
  }
  setting = *value;
  return {};
}

Result<Credentials> read_password(const std::string& path) {
  const auto unusable = [&](std::string_view why) {
    return tl::unexpected(Error(Errc::misconfigured, fmt::format("the password file {} {}", path, why)));
  };
  constexpr std::size_t longest = 4096;
  const net::Outcome<std::string> file = net::read_file(path, longest + 1);
  if (!file) {
    return unusable(fmt::format("cannot be read ({}): check its path and rights", file.error().cause));
  }
  const std::string& bytes = *file;
  const std::string_view password = trimmed(core::without_byte_order_mark(bytes));
  if (password.empty() || bytes.size() > longest ||
      password.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos) {
    return unusable("must hold the password alone: one line of UTF-8, at most 4,096 bytes");
  }
  return Credentials{.password = std::string(password)};
}

}  // namespace

CredentialSource password_file(std::string path) {
  return [path = std::move(path)](const std::string& /*node*/) { return read_password(path); };
}

Result<Options> Options::from_env() {
  // The prefix keeps its quotes. Clients that are already deployed lock keys with the quotes in them, and a client that
  // dropped the quotes would lock other keys and not exclude those clients.
  Options options{.nodes = {},
                  .key_prefix = std::string(variable_with_quotes("REDLOCK_KEY_PREFIX")),
                  .tls = {.ca_file = std::string(variable("REDLOCK_TLS_CA_FILE")),
                          .cert_file = std::string(variable("REDLOCK_TLS_CERT_FILE")),
                          .key_file = std::string(variable("REDLOCK_TLS_KEY_FILE")),
                          .server_name = std::string(variable("REDLOCK_TLS_SERVER_NAME"))}};
  if (const std::string_view nodes = variable("REDLOCK_NODES"); !nodes.empty()) {
    options.nodes.emplace_back(nodes);
  }
  if (const std::string_view path = variable("REDLOCK_PASSWORD_FILE"); !path.empty()) {
    options.credentials = password_file(std::string(path));
  }
  for (const Result<void>& read : {read_variable("REDLOCK_NODE_TIMEOUT", parse_duration, options.node_timeout),
                                   read_variable("REDLOCK_MAX_TTL", parse_duration, options.max_ttl),
                                   read_variable("REDLOCK_EXPIRY", parse_expiry, options.expiry),
                                   read_variable("REDLOCK_RESTART_GUARD", parse_switch, options.restart_guard),
                                   read_variable("REDLOCK_ALLOW_EVICTION", parse_switch, options.allow_eviction)}) {
    if (!read) {
      return tl::unexpected(read.error());
    }
  }
  return options;
}

Result<Expiry> parse_expiry(std::string_view text) {
  const std::string word = core::lower_case(trimmed(text));
  for (const Expiry expiry : {Expiry::classic, Expiry::confirmed, Expiry::watched}) {
    if (word == to_string(expiry)) {
      return expiry;
    }
  }
  return tl::unexpected(Error(Errc::invalid_argument,
                              core::quoted(text) + " is no kind of expiry. Write classic, confirmed or watched."));
}

}  // namespace redlock
