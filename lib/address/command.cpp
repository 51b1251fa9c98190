// Reads a redis-cli or redli line, which is what the consoles of many hosted services offer to copy.

#include <fmt/format.h>

#include <array>

#include "address/syntax.hpp"

namespace redlock::address::syntax {
namespace {

enum class Takes { value, nothing, refusal };

struct Flag {
  std::string_view names;
  std::string_view meaning;  ///< The option that it stands for, or the remedy if it is refused. Empty if it is ignored.
  Takes takes = Takes::value;
};

constexpr std::string_view use_a_ca_file = "Put the authorities in one PEM file, and name that in REDLOCK_TLS_CA_FILE.";

// These go first in a redli line, since its -r and -s are not those of redis-cli.
constexpr auto redli_flags = std::to_array<Flag>({
    {"--host", "host"},
    {"--port", "port"},
    {"-r --redisuser", "user"},
    {"--auth", "password"},
    {"--ndb", "db"},
    {"-s --servername", "sni"},
    {"--certfile", "cacert"},
    {"--skipverify", "insecure", Takes::nothing},
    {"--debug --long", "", Takes::nothing},
    {"--certb64", use_a_ca_file, Takes::refusal},
    {"--no-tls --no-skipverify --no-debug --no-long", "Remove it.", Takes::refusal},
});

constexpr auto flags = std::to_array<Flag>({
    {"-u --uri", "url"},
    {"-s", "socket"},
    {"-h", "host"},
    {"-p", "port"},
    {"-a --pass", "password"},
    {"--user", "user"},
    {"-n", "db"},
    {"--sni", "sni"},
    {"--cacert", "cacert"},
    {"--cert", "cert"},
    {"--key", "key"},
    {"-t", ""},
    {"--tls", "tls", Takes::nothing},
    {"--insecure", "insecure", Takes::nothing},
    {"-c", "cluster", Takes::nothing},
    {"-2 -3 -4 -6 --raw --no-auth-warning", "", Takes::nothing},
    {"--cacertdir", use_a_ca_file, Takes::refusal},
    {"--tls-ciphers --tls-ciphersuites", "Set the ciphers on the nodes, and remove it.", Takes::refusal},
    {"--askpass", "Put the password in a file, and name that in REDLOCK_PASSWORD_FILE.", Takes::refusal},
    {"-D -X -d -e -i -r -v -x --bigkeys --cluster --count --csv --cursor --eval --functions-rdb --help --hotkeys "
     "--intrinsic-latency --json --keystats --keystats-samples --latency --latency-dist --latency-history --ldb "
     "--ldb-sync-mode --lru-test --memkeys --memkeys-samples --mono --no-raw --pattern --pipe --pipe-timeout "
     "--quoted-input --quoted-json --quoted-pattern --rdb --replica --scan --show-pushes --slave --stat --top "
     "--verbose --version",
     "Remove it.", Takes::refusal},
});

std::optional<Flag> flag_named(std::string_view name, bool is_redli) {
  const auto has_name = [&](const Flag& flag) { return core::is_among(flag.names, name); };
  if (const auto* const own = std::ranges::find_if(redli_flags, has_name); is_redli && own != redli_flags.end()) {
    return *own;
  }
  const auto* const common = std::ranges::find_if(flags, has_name);
  return common == flags.end() ? std::nullopt : std::optional(*common);
}

std::string_view take_program(std::string_view& text) {
  const std::string_view path = take(text, text.find_first_of(" \t,;:@\n"));
  return path.substr(path.rfind('/') + 1);
}

Parsed<std::string> take_argument(std::string_view& line) {
  return take_quoted(line).map([&](const std::optional<std::string>& quoted) {
    std::string word = quoted ? *quoted : std::string(take(line, line.find_first_of(blanks)));
    take(line, line.find_first_not_of(blanks));
    return word;
  });
}

// Only redli takes "--flag=value". Returns the flag, and leaves the value in the line.
std::optional<std::string> take_joined_flag(std::string_view& line) {
  const std::string_view name = line.substr(0, line.find('='));
  const std::optional<Flag> flag = flag_named(name, true);
  if (name == line || !name.starts_with("--") || !flag || flag->takes == Takes::nothing) {
    return std::nullopt;
  }
  take(line, name.size() + 1);
  return std::string(name);
}

Parsed<std::vector<Option>> options_in(std::string_view line, bool is_redli) {
  std::vector<Option> options;
  while (!line.empty()) {
    const std::optional<std::string> joined = is_redli ? take_joined_flag(line) : std::nullopt;
    const std::string word = joined ? *joined : take_argument(line).value_or("");
    const std::optional<Flag> flag = flag_named(word, is_redli);
    if (!flag) {
      // The word may be a flag joined to its value, as "-asecret" and "--pass=secret" are.
      const bool may_be_password = has(line, "@") || word.find_first_of("@=") != none || has_password(options);
      if (may_be_password || !word.starts_with("--") || role_of(word) != Role::unknown) {
        return Problem(
            "has a word that is no connection option of its command. Write one command on each line, with a space "
            "before each value, its password in quotes and nothing after the options.");
      }
      // An unknown flag becomes an option, which `complete` refuses by name as it does any unknown option.
      options.push_back({word});
      break;
    }
    if (flag->takes == Takes::refusal) {
      return Problem(fmt::format("has the option \"{}\", which this client cannot follow. {}", word, flag->meaning));
    }
    const bool is_missing = flag->takes == Takes::value && line.empty();
    const auto value = flag->takes == Takes::value ? take_argument(line) : "true";
    if (!value) {
      return Problem(value.error());
    }
    // An empty file name would stand for the system's authorities.
    if (is_missing || (value->empty() && flag->meaning == "cacert")) {
      return Problem(fmt::format("has the option \"{}\" with no value. Add the value.", word));
    }
    if (!flag->meaning.empty()) {
      options.push_back({std::string(flag->meaning), *value});
    }
  }
  return options;
}

// `place` has the options that name the server.
Parsed<std::string> url_of(std::map<std::string, std::string> place) {
  if (place.contains("url")) {
    return place["url"];
  }
  const bool is_socket = place.contains("socket");
  const std::string host = place.emplace("host", "127.0.0.1").first->second;
  if ((host + place["port"] + place["socket"]).find_first_of(is_socket ? "%?@" : "%?@/") != none) {
    return Problem("has part of a URL after -h, -p or -s. Put a whole URL after -u instead.");
  }
  if (is_socket) {
    return "unix://" + place["socket"];
  }
  return (has(host, ":") && !host.starts_with('[') ? "[" + host + "]" : host) + ":" + place["port"];
}

}  // namespace

bool is_command(std::string_view text) {
  return core::is_among("redis-cli valkey-cli redli", take_program(text)) &&
         !take(text, text.find_first_not_of(" \t")).empty() && text.starts_with('-');
}

Parsed<Draft> read_command(std::string_view line) {
  const bool is_redli = take_program(line) == "redli";
  return options_in(trimmed(line), is_redli).and_then([&](const std::vector<Option>& options) -> Parsed<Draft> {
    std::map<std::string, std::string> place;
    std::vector<Option> others;
    for (const Option& option : options) {
      if (!core::is_among("url socket host port", option.name)) {
        others.push_back(option);
      } else if (!place.emplace(option.name, option.value).second ||
                 ((place.contains("url") || place.contains("socket")) && place.size() > 1)) {
        return Problem("names its server more than once. Give either a URL, or a socket, or a host and a port.");
      }
    }
    const auto is_login = [](const Option& option) { return role_of(option.name) <= Role::database; };
    if (is_redli && place.contains("url") && std::ranges::any_of(others, is_login)) {
      return Problem("has -a, -r or -n beside -u, and redli then ignores it. Remove it, or put its value in the URL.");
    }
    return url_of(std::move(place)).and_then(read_url).map([&](Draft draft) {
      draft.options.insert(draft.options.end(), others.begin(), others.end());
      return draft;
    });
  });
}

}  // namespace redlock::address::syntax
