#include "protocol/mint.hpp"

#include <fmt/compile.h>

#include <charconv>

namespace redlock::protocol {

Mint::Mint(const Config& config, Entropy& entropy)
    : config_(config), entropy_(entropy), client_(fmt::format("{:016x}", entropy())) {}

std::string Mint::token(NodeTime now) {
  const std::uint64_t high = entropy_();
  const std::uint64_t low = entropy_();
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:016x}{:016x}:{}:{}"), high, low, config_.owner, now / 1000);
  return fmt::to_string(text);
}

std::string Mint::ticket(NodeTime arrival, Kind kind, Id call) const {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{:016}:{}:{}:{}"), arrival, kind == Kind::shared ? 'r' : 'w',
                 client_, call);
  return fmt::to_string(text);
}

std::optional<Id> Mint::call_of(std::string_view ticket) {
  const std::string_view digits = ticket.substr(ticket.rfind(':') + 1);
  Id call = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), call).ec != std::errc{}) {
    return std::nullopt;
  }
  return call;
}

std::string Mint::wake_channel() const { return config_.side_prefix() + "wake:" + client_; }

}  // namespace redlock::protocol
