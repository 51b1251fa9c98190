// Reads one URL. Its credentials are cut off first, since people seldom encode them. libevent reads the rest.

#include <arpa/inet.h>
#include <event2/http.h>
#include <sys/un.h>

#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "address/syntax.hpp"
#include "base/text.hpp"

namespace redlock::address::syntax {
namespace {

enum class Transport { tcp, tls, socket };

struct Scheme {
  std::string_view start{};
  Transport transport = Transport::tcp;
};

constexpr auto schemes = std::to_array<Scheme>({
    {"redis://", Transport::tcp},
    {"valkey://", Transport::tcp},
    {"tcp://", Transport::tcp},
    {"rediss://", Transport::tls},
    {"valkeys://", Transport::tls},
    {"redis+ssl://", Transport::tls},
    {"redis+tls://", Transport::tls},
    {"tls://", Transport::tls},
    {"unix://", Transport::socket},
    {"redis-socket://", Transport::socket},
    {"redis+socket://", Transport::socket},
    {"redis+unix://", Transport::socket},
    {"valkey+unix://", Transport::socket},
});

Scheme scheme_of(std::string_view text) {
  const auto* const found = std::ranges::find_if(
      schemes, [&](const Scheme& each) { return lower_case(text.substr(0, each.start.size())) == each.start; });
  return found == schemes.end() ? Scheme{} : *found;
}

std::string percent_decoded(std::string_view text) {
  std::size_t size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded(evhttp_uridecode(std::string(text).c_str(), 0, &size),
                                                       std::free);
  return {decoded.get(), size};
}

// Refuses text with both escapes and a stray '%': it may not be encoded at all, and decoding would then corrupt it.
Parsed<std::string> decoded_secret(std::string_view text) {
  std::string decoded = percent_decoded(text);
  const auto escapes = (std::ssize(text) - std::ssize(decoded)) / 2;
  if (escapes != 0 && escapes != std::ranges::count(text, '%')) {
    return malformed("it is percent-encoded only in part, since a '%' itself is %25");
  }
  return decoded;
}

// Finds a password option in the wrong place, as in "host&password=x". It would be printed as part of a host or path.
bool holds_password_option(std::string_view text) {
  for (std::size_t at = text.find_first_of("?&;/#"); at != none; at = text.find_first_of("?&;/#", at + 1)) {
    if (role_of(option_name(text.substr(at + 1))) == Role::password) {
      return true;
    }
  }
  return false;
}

// Text with no colon is a password, as it is for redis-cli.
Parsed<void> read_credentials(std::string_view text, Draft& draft) {
  if (has(text, "://") || holds_password_option(text)) {
    return malformed("what stands before its '@' holds another address or an option");
  }
  const std::size_t colon = text.find(':');
  draft.settings[Role::user] = percent_decoded(text.substr(0, colon == none ? 0 : colon));
  return decoded_secret(text.substr(colon + 1)).map([&](std::string password) {
    draft.settings[Role::password] = std::move(password);
  });
}

// A '+' is not decoded as a space, since far more passwords contain a '+' than a space.
Parsed<void> read_query(std::string_view query, Draft& draft) {
  while (!query.empty()) {
    std::string_view value = core::take_field(query, '&');
    const bool has_at = has(value, "@");
    const std::string_view name = core::take_field(value, '=');
    if (has_at && role_of(name) != Role::password && role_of(name) != Role::user) {
      return malformed("it has an '@' after a '?', so it is unclear where its host starts");
    }
    auto decoded = decoded_secret(value);
    if (!decoded) {
      return Problem(decoded.error());
    }
    if (!name.empty() || !value.empty()) {
      draft.options.push_back({std::string(name), std::move(*decoded)});
    }
  }
  return {};
}

// The system would dial "7002" as 0.0.27.90, and "010.1" as 8.0.0.1.
Parsed<void> check_host(const std::string& host) {
  if (host.empty() || host.starts_with('-') || host.find_first_of("!$&'()*+,;=%") != none) {
    return malformed("it has no valid host");
  }
  if (host.size() > 254) {
    return malformed("its host is over 254 bytes");
  }
  if (host.find_first_not_of("0123456789") == none) {
    return Problem("is a bare number. Give each port its host, as in host:7001,host:7002.");
  }
  in_addr number{};
  const bool is_numeric = host.find_first_not_of("0123456789.") == none || inet_aton(host.c_str(), &number) != 0;
  if (is_numeric && inet_pton(AF_INET, host.c_str(), &number) != 1) {
    return Problem("is no whole IP address. Write four numbers from 0 to 255, with no leading zeros.");
  }
  return {};
}

// Reads `host[:port][/db]`.
Parsed<void> read_place(std::string_view text, Draft& draft) {
  if (text.ends_with("#insecure")) {
    return refusal(Role::verification);
  }
  if (text.find_first_of("?#") != none) {
    return malformed("it has a stray '?' or '#'");
  }
  const std::unique_ptr<evhttp_uri, void (*)(evhttp_uri*)> uri(
      evhttp_uri_parse(("redis://" + std::string(text)).c_str()), evhttp_uri_free);
  if (!uri) {
    return malformed("it has a bad port, host or character");
  }
  const std::string_view host = evhttp_uri_get_host(uri.get());
  draft.host = lower_case(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
  const int port = evhttp_uri_get_port(uri.get());
  if (port == 0) {
    return malformed("its port is 0");
  }
  if (port > 0) {
    draft.port = static_cast<std::uint16_t>(port);
  }
  if (std::string_view path = evhttp_uri_get_path(uri.get()); path.size() > 1) {
    path.remove_suffix(path.ends_with('/') ? 1 : 0);
    draft.settings[Role::database] = path.substr(1);
  }
  return check_host(draft.host);
}

// The first "?name=" starts the options if a host stands before it. Otherwise it is part of the password.
std::size_t query_start(std::string_view text) {
  std::size_t mark = text.find('?');
  while (mark != none && option_name(text.substr(mark + 1)).empty()) {
    mark = text.find('?', mark + 1);
  }
  const std::string_view before = text.substr(0, mark);
  if (Draft unused; mark != none && read_place(before.substr(before.rfind('@') + 1), unused)) {
    return mark;
  }
  return text.find('?', text.rfind('@') + 1);
}

Parsed<void> read_server(std::string_view text, Draft& draft) {
  const std::string_view server = take(text, query_start(text));
  const std::size_t at = server.rfind('@');
  take(text, 1);
  return read_credentials(server.substr(0, at == none ? 0 : at), draft)
      .and_then([&] { return read_place(server.substr(at + 1), draft); })
      .and_then([&] { return read_query(text, draft); });
}

Parsed<void> read_socket(std::string_view text, bool is_url, Draft& draft) {
  const std::size_t at = text.starts_with('/') ? none : text.find("@/");
  if (at != none) {
    if (auto read = read_credentials(take(text, at + 1).substr(0, at), draft); !read) {
      return read;
    }
  }
  const std::string_view path = core::take_field(text, '?');
  draft.socket_path = percent_decoded(path);
  if (!path.starts_with('/') || path.size() < 2) {
    return malformed("a Unix socket needs an absolute path, so three slashes");
  }
  if (has(path, is_url ? "@/" : "@") || holds_password_option(path)) {
    return malformed("its socket path may hold part of a password");
  }
  if (draft.socket_path.size() >= sizeof sockaddr_un::sun_path || draft.socket_path.find('\0') != none) {
    return malformed("its socket path is over 107 bytes, or has a zero byte");
  }
  return read_query(text, draft);
}

// What comes before a bare path: "!" for StackExchange.Redis, "unix:" for many servers, or nothing.
std::size_t bare_path_start(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string start = lower_case(text.substr(0, slash));
  return text.find("//") != slash && (start.empty() || start == "!" || start == "unix:") ? slash : none;
}

Parsed<void> read_any(std::string_view text, Draft& draft) {
  if (std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
    return malformed("it has a control character");
  }
  if (const std::size_t start = bare_path_start(text); start != none) {
    return read_socket(text.substr(start), false, draft);
  }
  const Scheme scheme = scheme_of(text);
  if (const std::size_t end = text.find_first_of(":?@");
      scheme.start.empty() && end != none && end == text.find("://")) {
    const std::string name = lower_case(text.substr(0, end));
    if (has(name, "sentinel") || has(name, "cluster")) {
      return refusal(has(name, "sentinel") ? Role::sentinel : Role::cluster);
    }
    return malformed("its scheme is unknown");
  }
  take(text, text.starts_with("//") ? 2 : scheme.start.size());
  if (scheme.transport == Transport::tls) {
    draft.settings[Role::tls] = "true";
  }
  return scheme.transport == Transport::socket ? read_socket(text, true, draft) : read_server(text, draft);
}

}  // namespace

std::size_t scheme_size(std::string_view text) { return scheme_of(text).start.size(); }

bool is_socket(std::string_view text) { return scheme_of(text).transport == Transport::socket; }

bool is_host_and_port(std::string_view text) {
  Draft draft;
  return read_place(text, draft) && draft.port;
}

Parsed<Draft> read_url(std::string_view text) {
  Draft draft;
  return read_any(text, draft).map([&] { return std::move(draft); });
}

}  // namespace redlock::address::syntax
