// Splits a node list into URLs, redis-cli lines, and the options of StackExchange.Redis strings.

#include "address/syntax.hpp"

namespace redlock::address::syntax {
namespace {

constexpr std::string_view separators = ";, \t\r\n\v\f";
constexpr std::string_view separators_but_semicolon = separators.substr(1);

// An IPv6 address starts with a bracket too.
bool is_array(std::string_view text) {
  const std::string_view start = text.substr(0, text.find(']'));
  const bool is_ipv6 = std::ranges::count(start, ':') >= 2 && start.find_first_of(",; \n\"'/@[", 1) == none;
  return text.starts_with('[') && text.ends_with(']') && !is_ipv6;
}

// A semicolon is valid in a URL's credentials and in a socket's path, so there it need not end the address.
std::size_t url_size(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(separators_but_semicolon));
  const std::size_t scheme = scheme_size(word);
  const std::size_t at = word.substr(0, word.find("://", scheme)).find('@');
  std::size_t end = word.find(';', at == none || word.substr(scheme).starts_with('/') ? 0 : at);
  while (end != none && is_socket(word)) {
    const std::size_t next = word.find(';', end + 1);
    const std::string_view piece = word.substr(0, next).substr(end + 1);
    if (piece.empty() || piece.starts_with('/') || piece.find_first_of(":@") != none) {
      break;
    }
    end = next;
  }
  return std::min(end, word.size());
}

Word take_word(std::string_view& text) {
  if (is_command(text)) {
    return {.kind = Word::Kind::command, .text = std::string(take(text, text.find('\n')))};
  }
  const std::string_view name = option_name(text);
  const Role role = role_of(name);
  const bool is_free_text = role == Role::password || role == Role::client_name;
  const std::size_t size = url_size(text);
  // A password in base64 can start like an option, as in "eA==@host".
  if (name.empty() || (!is_free_text && role != Role::user && has(text.substr(0, size), "@"))) {
    return {.text = std::string(take(text, size))};
  }
  take(text, text.find('=') + 1);
  take(text, text.find_first_not_of(" \t"));
  return {.kind = Word::Kind::option,
          .text = std::string(trimmed(take(text, text.find_first_of(is_free_text ? ",\n" : separators)))),
          .name = std::string(name)};
}

// NOLINTNEXTLINE(misc-no-recursion): the depth has a limit.
Parsed<void> split_into(std::vector<Word>& words, std::string_view text, int depth) {
  if (depth > 4) {
    return Problem("has quotes or brackets more than 4 deep. Remove them.");
  }
  text = trimmed(text);
  if (is_array(text)) {
    return split_into(words, text.substr(1, text.size() - 2), depth + 1);
  }
  for (bool follows_word = false;;) {
    const std::string_view gap = take(text, text.find_first_not_of(separators));
    if (text.empty()) {
      return {};
    }
    const auto quoted = take_quoted(text);
    if (!quoted) {
      return Problem(quoted.error());
    }
    if (const std::optional<std::string>& inner = *quoted) {
      if (auto split = split_into(words, *inner, depth + 1); !split) {
        return split;
      }
    } else if (text.starts_with("- ")) {
      take(text, 1);
    } else if (words.size() == 1024) {
      return Problem("has over 1,024 addresses and options. Five addresses are usual.");
    } else {
      words.push_back(take_word(text));
      words.back().follows_comma = follows_word && has(gap, ",") && gap.find_first_of(";\n") == none;
    }
    follows_word = !quoted->has_value();
  }
}

}  // namespace

Parsed<std::optional<std::string>> take_quoted(std::string_view& text) {
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    return std::nullopt;
  }
  std::string inner;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const std::string_view next = text.substr(at + 1, 1);
    if (text[at] == text.front() && next.find_first_not_of(separators) == none) {
      take(text, at + 1);
      return inner;
    }
    if (text[at] == '\\' && text.front() == '"') {
      if (next.find_first_of("\\\"/") == none) {
        return Problem(R"(has a backslash between double quotes that is not part of \\, \" or \/. Write the )"
                       "character itself, or use single quotes.");
      }
      ++at;
    }
    inner += text[at];
  }
  return std::nullopt;
}

Parsed<std::vector<Word>> split_words(std::string_view entry) {
  if (entry.size() > 65'536) {
    return Problem("is over 64 KiB. Give each address as an entry of its own.");
  }
  std::vector<Word> words;
  return split_into(words, core::without_byte_order_mark(entry), 0).map([&] { return std::move(words); });
}

}  // namespace redlock::address::syntax
