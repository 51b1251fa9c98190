#pragma once

// The steps from a node list to its addresses. The list is split into words, a URL or a redis-cli line becomes a draft,
// and the draft's options complete it.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "address/address.hpp"
#include "base/text.hpp"

namespace redlock::address::syntax {

/// The error is the rest of a sentence that starts with "address 2". It quotes nothing that may be a password.
template <class T>
using Parsed = tl::expected<T, std::string>;
using Problem = tl::unexpected<std::string>;

inline constexpr std::size_t none = std::string_view::npos;
using core::blanks;
using core::lower_case;
using core::trimmed;

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != none; }

/// Removes up to `size` bytes from the start of `text`, and returns them.
inline std::string_view take(std::string_view& text, std::size_t size) {
  const std::string_view start = text.substr(0, size);
  text.remove_prefix(start.size());
  return start;
}

inline Problem malformed(std::string_view cause) {
  return Problem("is malformed: " + std::string(cause) +
                 ". Write redis://[[user]:password@]host[:port][/db], rediss://..., unix:///path or host:port, with "
                 "IPv6 in brackets and the password percent-encoded.");
}

// options.cpp

/// What an option is for. Those up to `key_file` have a value that is used.
enum class Role {
  user,
  password,
  database,
  tls,
  server_name,
  ca_file,
  cert_file,
  key_file,
  client_name,
  harmless,
  verification,
  key_prefix,
  sentinel,
  cluster,
  unknown,
};

struct Option {
  std::string name{};
  std::string value{};
};

/// An address whose options have not been read.
struct Draft {
  std::string host{};
  std::optional<std::uint16_t> port{};
  std::uint16_t tls_port = 6379;  ///< The default if TLS is on.
  bool tls_by_default = false;
  std::string socket_path{};
  std::map<Role, std::string> settings{};  ///< What the rest of the address says.
  std::vector<Option> options{};
};

Role role_of(std::string_view name);
bool has_password(const std::vector<Option>& options);

/// The name, if the text starts with "name=". Otherwise it is empty.
std::string_view option_name(std::string_view text);

/// The refusal for a role from `verification` to `cluster`.
Problem refusal(Role role);

Parsed<Address> complete(const Draft& draft);

// url.cpp

/// The length of a known scheme at the start of the text, with its "://". Otherwise it is 0.
std::size_t scheme_size(std::string_view text);

/// Whether its scheme is that of a Unix socket.
bool is_socket(std::string_view text);

/// Whether it is a valid `host:port[/db]`.
bool is_host_and_port(std::string_view text);

/// The scheme may be left out.
Parsed<Draft> read_url(std::string_view text);

// command.cpp

/// Whether the text starts with a call of redis-cli or its like.
bool is_command(std::string_view text);

Parsed<Draft> read_command(std::string_view line);

// words.cpp

struct Word {
  enum class Kind { url, command, option };

  Kind kind = Kind::url;
  std::string text{};  ///< For an option, its value.
  std::string name{};  ///< Only an option has one.
  bool follows_comma = false;
};

/// If the text starts with a word in quotes, removes it and returns what it stands for.
Parsed<std::optional<std::string>> take_quoted(std::string_view& text);

/// The error is a whole sentence.
Parsed<std::vector<Word>> split_words(std::string_view entry);

}  // namespace redlock::address::syntax
