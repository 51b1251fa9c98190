// Reads a node list. An unencoded separator would split a password into words that look like hosts, and hosts are
// printed and looked up in DNS. So a word that may be a piece of a password is refused.

#include <fmt/format.h>

#include <array>
#include <span>

#include "address/syntax.hpp"
#include "protocol/node_set.hpp"

namespace redlock::address {
namespace syntax {
namespace {

constexpr const char* split_password =
    "may be the rest of a password that has a comma, a semicolon or a space. Write redis://:password@host with the "
    "password percent-encoded, or else start this address with redis://.";

bool has_no_scheme(const Word& word) { return word.kind == Word::Kind::url && scheme_size(word.text) == 0; }

std::string_view login_of(std::string_view url) { return url.substr(0, url.rfind('@')).substr(scheme_size(url)); }

// Whether `url`, a word with an '@' and no scheme, may be the end of a password that a separator has split, as
// "word@host" is in "redis://pass,word@host". `opener` is the last earlier word in which a password could start.
bool may_end_a_password(std::string_view url, std::string_view opener) {
  const std::string_view login = login_of(url);
  if (opener.empty()) {
    // With a colon here, the words before could only be part of a user's name.
    return !has(login, ":");
  }
  if (!has(opener, "@")) {
    return true;
  }
  // If both words start with the same "user:", they are two addresses: a password is unlikely to repeat that text.
  const std::string_view earlier = login_of(opener);
  if (has(login, ":") && opener.starts_with(login.substr(0, login.find(':') + 1))) {
    return false;
  }
  const bool has_port = is_host_and_port(opener.substr(opener.rfind('@') + 1));
  return login.empty() || (login != earlier && (!has_port || has(login, ":") != has(earlier, ":")));
}

// This runs before any word is parsed, so that no other error message can quote a piece of a password.
std::optional<std::size_t> find_end_of_split_password(const std::vector<Word>& words) {
  std::string_view opener;
  std::size_t addresses = 0;
  for (const Word& word : words) {
    if (&word != &words.front() && has_no_scheme(word) && has(word.text, "@") &&
        may_end_a_password(word.text, opener)) {
      return addresses;
    }
    if (word.kind != Word::Kind::option && (has(word.text, "@") || has(word.text, "://"))) {
      opener = word.text;
    }
    addresses += word.kind == Word::Kind::option ? 0 : 1;
  }
  return std::nullopt;
}

bool is_endpoint(const Word& word) { return has_no_scheme(word) && word.text.find_first_of("@?") == none; }

// StackExchange.Redis turns TLS on by itself for Azure Cache on this port, and for Azure Managed Redis on any.
constexpr std::uint16_t stack_exchange_tls_port = 6380;
constexpr auto azure_cache_domains = std::to_array<std::string_view>(
    {".redis.cache.windows.net", ".redis.cache.chinacloudapi.cn", ".redis.cache.usgovcloudapi.net",
     ".redis.cache.cloudapi.de", ".redis.cache.sovcloud-api.de", ".redis.cache.sovcloud-api.fr"});
constexpr auto azure_managed_domains = std::to_array<std::string_view>(
    {".redis.azure.net", ".redis.chinacloudapi.cn", ".redis.usgovcloudapi.net", ".redis.sovcloud-api.de",
     ".redis.sovcloud-api.fr", ".redisenterprise.cache.azure.net"});

// A dot at the end of a name only keeps the search domains out of the look-up.
std::string_view without_last_dot(std::string_view host) {
  return host.substr(0, host.size() - (host.ends_with('.') ? 1 : 0));
}

// That library decides once for all the endpoints of a string.
bool has_tls_by_default(std::span<const Word> endpoints) {
  bool has_cache = false;
  bool has_tls_port = false;
  for (const Word& endpoint : endpoints) {
    const Draft draft = read_url(endpoint.text).value_or(Draft{});
    const auto has_host = [&](std::string_view domain) { return without_last_dot(draft.host).ends_with(domain); };
    if (std::ranges::any_of(azure_managed_domains, has_host)) {
      return true;
    }
    has_cache |= std::ranges::any_of(azure_cache_domains, has_host);
    has_tls_port |= draft.port == stack_exchange_tls_port;
  }
  return has_cache && has_tls_port;
}

bool continues_endpoints(const Word& word) { return word.follows_comma && is_endpoint(word); }

// The options of a StackExchange.Redis string stand after its endpoints. `words` starts after those.
Parsed<std::vector<Option>> leading_options(std::span<const Word> words) {
  std::vector<Option> options;
  for (auto word = words.begin(); word != words.end() && word->kind == Word::Kind::option; ++word) {
    if (word->text.find_first_of(":=", word->text.find_first_of("; \t")) != none) {
      return Problem(
          "has a password or a name that seems to run on into another address or option. Put a comma after it, or "
          "write redis://:password@host with the password percent-encoded.");
    }
    options.push_back({word->name, word->text});
  }
  return options;
}

// `words` starts at the word to read, or at the first endpoint that may share its options.
Parsed<Draft> read_word(std::span<const Word> words, std::size_t at, bool may_share) {
  const Word& word = words[at];
  const std::span<const Word> rest = words.subspan(at + 1);
  const bool has_options = !rest.empty() && rest.front().kind == Word::Kind::option;
  if (word.kind == Word::Kind::option || (has_options && !is_endpoint(word))) {
    return Problem(
        "has an option that follows no host:port. Write host:port,name=value or redis://host:port?name=value, with a "
        "URL's password percent-encoded.");
  }
  if (word.kind == Word::Kind::command) {
    return read_command(word.text);
  }
  if (!is_endpoint(word)) {
    return read_url(word.text);
  }
  const auto end = may_share ? std::ranges::find_if_not(rest, continues_endpoints) : rest.begin();
  return read_url(word.text).and_then([&](Draft draft) {
    return leading_options({end, words.end()}).map([&](std::vector<Option> options) {
      draft.tls_port = stack_exchange_tls_port;
      draft.tls_by_default = has_tls_by_default(options.empty() ? words.subspan(at, 1) : std::span(words.begin(), end));
      draft.options = std::move(options);
      return std::move(draft);
    });
  });
}

// StackExchange.Redis gives each option to every host of a string, wherever it stands. A host after an option starts
// another string only if that is plain from a repeated option.
bool repeats_an_option(const std::vector<Option>& options, const std::vector<Option>& earlier) {
  const auto name = [](const Option& option) { return lower_case(option.name); };
  return (has_password(options) && has_password(earlier)) ||
         std::ranges::find_first_of(options, earlier, {}, name, name) != options.end();
}

// Stops at the address that has a problem, so that the size of `addresses` gives its position.
Parsed<void> read_words(const std::vector<Word>& words, std::vector<Address>& addresses) {
  // A password that is given as an option has no end marker, so the words after it may be pieces of it.
  bool follows_password = false;
  bool follows_option = false;
  std::vector<Option> earlier_options;
  auto first = words.begin();
  for (auto word = first; word != words.end() && addresses.size() <= core::max_nodes;) {
    if (follows_option || !continues_endpoints(*word) || !is_endpoint(*first)) {
      first = word;
    }
    const auto draft = read_word({first, words.end()}, static_cast<std::size_t>(word - first), !follows_password);
    if (!draft) {
      return Problem(draft.error());
    }
    if (follows_password && has_no_scheme(*word) && !has_password(draft->options)) {
      return Problem(split_password);
    }
    if (follows_option && continues_endpoints(*word) && !repeats_an_option(draft->options, earlier_options)) {
      return Problem(
          "follows options that may be meant for it too. Put options after all their hosts, or start each string on a "
          "line of its own.");
    }
    auto address = complete(*draft);
    if (!address) {
      return Problem(address.error());
    }
    addresses.push_back(std::move(*address));
    const auto next =
        std::find_if(word + 1, words.end(), [](const Word& each) { return each.kind != Word::Kind::option; });
    follows_option = next != word + 1;
    follows_password |= has_password(draft->options) && (follows_option || !is_endpoint(*word));
    earlier_options = draft->options;
    word = next;
  }
  return {};
}

std::string server_of(Address address) {
  address.host.resize(without_last_dot(address.host).size());
  return address.label();
}

Parsed<std::vector<Address>> read_entries(const std::vector<std::string>& entries) {
  std::vector<Address> addresses;
  for (const std::string& entry : entries) {
    const auto words = split_words(entry);
    if (!words) {
      return Problem("nodes: the list " + words.error());
    }
    const std::optional<std::size_t> piece = find_end_of_split_password(*words);
    if (const auto read = piece ? Problem(split_password) : read_words(*words, addresses); !read) {
      return Problem(fmt::format("nodes: address {} {}", addresses.size() + piece.value_or(0) + 1, read.error()));
    }
    if (addresses.size() > core::max_nodes) {
      return Problem("nodes: there are more than 64. Five is usual; split the names over several groups instead.");
    }
  }
  for (auto address = addresses.begin(); address != addresses.end(); ++address) {
    if (const auto twin = std::ranges::find(addresses, server_of(*address), server_of); twin != address) {
      return Problem(fmt::format("nodes: {} is a duplicate, at positions {} and {}. List each server once.",
                                 address->label(), twin - addresses.begin() + 1, address - addresses.begin() + 1));
    }
  }
  if (addresses.empty()) {
    return Problem("nodes is empty. List the Redis masters there or in REDLOCK_NODES, as in redis://127.0.0.1:7001.");
  }
  return addresses;
}

}  // namespace
}  // namespace syntax

Result<std::vector<Address>> parse_addresses(const std::vector<std::string>& entries) {
  return syntax::read_entries(entries).map_error(
      [](std::string message) { return Error(Errc::invalid_argument, std::move(message)); });
}

}  // namespace redlock::address
