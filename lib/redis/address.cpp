#include "redis/address.hpp"

#include <event2/http.h>
#include <fmt/core.h>
#include <sys/un.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "core/node_set.hpp"

namespace redlock::redis {
namespace {

using Problem = tl::unexpected<const char*>;

std::string_view text_of(const char* part) { return part ? part : ""; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return lower;
}

std::string percent_decoded(std::string_view text) {
  std::size_t size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded(evhttp_uridecode(std::string(text).c_str(), 0, &size),
                                                       std::free);
  return {decoded.get(), size};
}

// Text with no colon is a password, as it is for redis-cli.
Credentials parse_credentials(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    return {.password = percent_decoded(text)};
  }
  return {.user = percent_decoded(text.substr(0, colon)), .password = percent_decoded(text.substr(colon + 1))};
}

tl::expected<Address, const char*> with_socket_path(Address address, std::string_view path) {
  address.socket_path = percent_decoded(path);
  if (!address.host.empty() || address.socket_path.size() < 2) {
    return Problem("a Unix socket needs an absolute path, so three slashes");
  }
  if (address.socket_path.size() >= sizeof sockaddr_un::sun_path) {
    return Problem("its socket path is over 107 bytes");
  }
  return address;
}

tl::expected<Address, const char*> with_port_and_database(Address address, int port, std::string_view path) {
  if (address.host.starts_with('[')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  if (address.host.empty() || address.host.find_first_of("!$&'()*+;=%") != std::string::npos) {
    return Problem("it has no valid host");
  }
  if (port == 0) {
    return Problem("its port is 0");
  }
  address.port = port < 0 ? address.port : static_cast<std::uint16_t>(port);
  if (path.size() > 1) {
    const auto [end, error] = std::from_chars(path.data() + 1, path.data() + path.size(), address.database);
    if (error != std::errc{} || end != path.data() + path.size() || address.database < 0) {
      return Problem("its database is not a number");
    }
  }
  return address;
}

tl::expected<Address, const char*> parse_address(const std::string& text) {
  const std::string url = text.find("://") == std::string::npos ? "redis://" + text : text;
  const std::unique_ptr<evhttp_uri, void (*)(evhttp_uri*)> uri(evhttp_uri_parse(url.c_str()), evhttp_uri_free);
  if (!uri || url.find('\0') != std::string::npos) {
    return Problem("it has a bad port, host or character");
  }
  if (evhttp_uri_get_query(uri.get()) || evhttp_uri_get_fragment(uri.get())) {
    return Problem("it has a '?' or a '#'");
  }
  const std::string scheme = lower_case(text_of(evhttp_uri_get_scheme(uri.get())));
  const std::string_view path = text_of(evhttp_uri_get_path(uri.get()));
  Address address{.host = lower_case(text_of(evhttp_uri_get_host(uri.get()))),
                  .tls = scheme == "rediss",
                  .credentials = parse_credentials(text_of(evhttp_uri_get_userinfo(uri.get())))};
  if (scheme == "unix") {
    return with_socket_path(std::move(address), path);
  }
  if (scheme == "redis" || scheme == "rediss") {
    return with_port_and_database(std::move(address), evhttp_uri_get_port(uri.get()), path);
  }
  return Problem("its scheme is unknown");
}

// Both halves of "redis://pass,word@host" are valid addresses, and the first would carry the password into messages.
bool is_split_password(std::string_view before, std::string_view word) {
  const auto has = [](std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  return has(before, "://") && !has(before, "@") && has(word, "@") && !has(word, "://");
}

tl::unexpected<Error> invalid(std::string message) {
  return tl::unexpected(Error(Errc::invalid_argument, std::move(message)));
}

}  // namespace

std::string Address::label() const {
  if (host.empty()) {
    return "unix://" + socket_path;
  }
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Result<std::vector<Address>> parse_addresses(const std::vector<std::string>& entries) {
  std::vector<Address> addresses;
  for (std::string entry : entries) {
    std::ranges::replace(entry, ',', ' ');
    std::istringstream words(entry);
    std::string previous;
    for (std::string word; words >> word;) {
      auto address = is_split_password(previous, word) ? Problem("it looks like the rest of a password with a comma")
                                                       : parse_address(word);
      if (!address) {
        return invalid(fmt::format(
            "nodes: address {} is malformed: {}. Write redis://[[user]:password@]host[:port][/db], rediss://..., "
            "unix:///path or host:port, with IPv6 in brackets and the password percent-encoded.",
            addresses.size() + 1, address.error()));
      }
      if (const auto twin = std::ranges::find(addresses, address->label(), &Address::label); twin != addresses.end()) {
        return invalid(fmt::format("nodes: {} is a duplicate, at positions {} and {}. List each server once.",
                                   address->label(), twin - addresses.begin() + 1, addresses.size() + 1));
      }
      if (addresses.size() == core::max_nodes) {
        return invalid("nodes: there are more than 64. Five is usual; split the names over several groups instead.");
      }
      addresses.push_back(std::move(*address));
      if (word.find("://") != std::string::npos || word.find('@') != std::string::npos) {
        previous = word;
      }
    }
  }
  if (addresses.empty()) {
    return invalid("nodes is empty. List the Redis masters there or in REDLOCK_NODES, as in redis://127.0.0.1:7001.");
  }
  return addresses;
}

}  // namespace redlock::redis
