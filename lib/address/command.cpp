// Reads a redis-cli line, which is what the consoles of many hosted services offer to copy.

#include <array>

#include "address/syntax.hpp"

namespace redlock::address::syntax {
namespace {

struct Flag {
  std::string_view flag;
  std::string_view option;  ///< Empty if it is ignored.
  bool has_value = true;
};

constexpr auto flags = std::to_array<Flag>({
    {"-u", "url"},
    {"--uri", "url"},
    {"-s", "url"},
    {"-h", "host"},
    {"-p", "port"},
    {"-a", "password"},
    {"--pass", "password"},
    {"--user", "user"},
    {"-n", "db"},
    {"--sni", "sni"},
    {"--cacert", "cacert"},
    {"--cert", "cert"},
    {"--key", "key"},
    {"-t", ""},
    {"--tls", "tls", false},
    {"--insecure", "insecure", false},
    {"-c", "cluster", false},
    {"-2", "", false},
    {"-3", "", false},
    {"-4", "", false},
    {"-6", "", false},
    {"--raw", "", false},
    {"--no-auth-warning", "", false},
});

Parsed<std::string> take_argument(std::string_view& line) {
  return take_quoted(line).map([&](const std::optional<std::string>& quoted) {
    std::string word = quoted ? *quoted : std::string(take(line, line.find_first_of(blanks)));
    take(line, line.find_first_not_of(blanks));
    return word;
  });
}

Parsed<std::vector<Option>> options_in(std::string_view line) {
  std::vector<Option> options;
  for (line.remove_prefix(line.find_first_not_of(blanks, line.find_first_of(blanks))); !line.empty();) {
    const std::string word = take_argument(line).value_or("");
    const auto* const flag = std::ranges::find(flags, word, &Flag::flag);
    if (flag == flags.end()) {
      const bool may_be_password = has(line, "@") || has(word, "@") || has_password(options);
      if (may_be_password || !word.starts_with('-') || role_of(word) != Role::unknown) {
        return Problem(
            "has a word that is no connection option of redis-cli. Write one command on each line, with its password "
            "in quotes and nothing after the options.");
      }
      // An unknown flag becomes an option, which `complete` refuses by name as it does any unknown option.
      options.push_back({word});
      break;
    }
    if (flag->has_value && line.empty()) {
      return Problem("ends in an option with no value. Add the value.");
    }
    const auto value = flag->has_value ? take_argument(line) : "true";
    if (!value) {
      return Problem(value.error());
    }
    if (!flag->option.empty()) {
      options.push_back({std::string(flag->option), *value});
    }
  }
  return options;
}

}  // namespace

bool is_command(std::string_view text) {
  std::string_view program = take(text, text.find_first_of(" \t,;:@\n"));
  take(program, program.rfind('/') + 1);
  return (program == "redis-cli" || program == "valkey-cli" || program == "redli") &&
         !take(text, text.find_first_not_of(" \t")).empty() && text.starts_with('-');
}

Parsed<Draft> read_command(std::string_view line) {
  return options_in(line).and_then([](const std::vector<Option>& options) -> Parsed<Draft> {
    std::map<std::string, std::string> place;
    std::vector<Option> others;
    for (const Option& option : options) {
      if (option.name != "url" && option.name != "host" && option.name != "port") {
        others.push_back(option);
      } else if (!place.emplace(option.name, option.value).second || (place.contains("url") && place.size() > 1)) {
        return Problem("names its server more than once. Use either -u, or -s, or -h and -p.");
      }
    }
    const std::string host = place.emplace("host", "127.0.0.1").first->second;
    const std::string server = (has(host, ":") ? "[" + host + "]" : host) + ":" + place["port"];
    return read_url(place.emplace("url", server).first->second).map([&](Draft draft) {
      draft.options.insert(draft.options.end(), others.begin(), others.end());
      return draft;
    });
  });
}

}  // namespace redlock::address::syntax
