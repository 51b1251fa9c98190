#include "protocol/tokens.hpp"

#include <fmt/compile.h>

#include "base/text.hpp"

namespace redlock::core {

Tokens::Tokens(const Config& config, Entropy& entropy) : config_(config), entropy_(entropy), client_(entropy()) {}

std::string Tokens::token(NodeTime now) {
  const std::uint64_t high = entropy_();
  const std::uint64_t low = entropy_();
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:016x}{:016x}:{}:{}"), high, low, config_.owner, now / 1000);
  return fmt::to_string(text);
}

std::string Tokens::ticket(NodeTime arrival, Kind kind, std::uint64_t waiter, std::size_t count) const {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:016}:{}:{:016x}:{}"), arrival, kind == Kind::shared ? 'r' : 'w',
                 client_, waiter);
  if (count > 1) {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("*{}"), count);
  }
  return fmt::to_string(text);
}

std::optional<std::uint64_t> Tokens::waiter_of(std::string_view ticket) {
  ticket.remove_prefix(ticket.rfind(':') + 1);
  return number_in<std::uint64_t>(take_field(ticket, '*'));
}

std::string Tokens::wake_channel() const { return fmt::format("{}wake:{:016x}", config_.side_prefix(), client_); }

}  // namespace redlock::core
