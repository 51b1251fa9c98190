#include "protocol/tokens.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

namespace redlock::core {

std::string make_token(Entropy& entropy, std::string_view owner, NodeTime now) {
  const std::uint64_t high = entropy();
  const std::uint64_t low = entropy();
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:016x}{:016x}:{}:{}"), high, low, owner, now / 1000);
  return fmt::to_string(text);
}

std::optional<Holder::Owner> owner_of(std::string_view token) {
  const std::string_view random = take_field(token, ':');
  const std::string_view host = take_field(token, ':');
  const std::int64_t pid = take_number(token, ':');
  const auto since = take_time<Millis>(token);
  if (random.size() != 32 || pid < 0 || !since || !token.empty()) {
    return std::nullopt;
  }
  return Holder::Owner{.host = std::string(host), .pid = pid, .since = *since};
}

std::string Ticket::text() const {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:016}:{}:{:016x}:{}"), arrival, kind == Kind::shared ? 'r' : 'w',
                 client, waiter);
  if (count > 1) {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("*{}"), count);
  }
  return fmt::to_string(text);
}

std::optional<std::uint64_t> Ticket::waiter_in(std::string_view text) {
  text.remove_prefix(text.rfind(':') + 1);
  return number_in<std::uint64_t>(take_field(text, '*'));
}

}  // namespace redlock::core
