#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.hpp"
#include "protocol/health.hpp"

namespace redlock::core {

/// A node's message that a release has granted a standing claim. It is that node's vote, so it shows the node's memory
/// as any vote does. redis/scripts/pass_on.lua writes it.
struct GrantNotice {
  std::string_view token{};
  std::uint64_t version = 0;  ///< That of the claim, which tells the claims of one token apart.
  NodeTime fence = 0;         ///< The one that the node has accepted, or 0 for none.
  Memory memory{};

  /// Reads what follows the ticket in a message. Nothing if that is no grant.
  static std::optional<GrantNotice> in(std::string_view text) {
    const std::string_view token = take_field(text, ' ');
    const std::int64_t version = take_number(text, ' ');
    const NodeTime fence = take_number(text, ' ');
    const auto stamp = number_in<std::uint64_t>(take_field(text, ' '));
    const CheckCount checks{.now = take_number(text, ' '), .own = take_number(text, ' ')};
    if (version < 0 || fence < 0 || !stamp || checks.now < 0 || checks.own < 0) {
      return std::nullopt;
    }
    return GrantNotice{token, static_cast<std::uint64_t>(version), fence, {*stamp, checks}};
  }
};

}  // namespace redlock::core
