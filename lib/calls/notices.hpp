#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "calls/call.hpp"
#include "protocol/grant_notice.hpp"
#include "protocol/tokens.hpp"

namespace redlock::core {

/// Gives calls their tickets, and takes each *notice* to its call. A notice is a ticket that a node has published, to
/// say that its turn may have come, or that the name which it watches may have changed. A `GrantNotice` may follow the
/// ticket.
class Notices {
 public:
  /// `client` is this client's random id.
  explicit Notices(std::uint64_t client) : client_(client) {}

  /// Gives the call a number for its tickets. Notices reach it until `stop_listening`. A call that goes on where
  /// another has ended passes that one's number.
  std::uint64_t listen(Call& call, std::uint64_t number = 0) {
    number = number == 0 ? ++last_number_ : number;
    by_number_[number] = &call;
    return number;
  }

  void stop_listening(std::uint64_t number) { by_number_.erase(number); }

  std::string ticket(std::uint64_t number, NodeTime arrival = 0, Kind kind = {}, std::size_t count = 1) const {
    return Ticket{.arrival = arrival, .kind = kind, .client = client_, .waiter = number, .count = count}.text();
  }

  void on_notice(Node node, std::string_view message) const {
    const auto found = by_number_.find(Ticket::waiter_in(take_field(message, ' ')).value_or(0));
    if (found == by_number_.end()) {
      return;
    }
    if (const std::optional<GrantNotice> grant = GrantNotice::in(message)) {
      found->second->on_grant_notice(node, *grant);
    }
    found->second->on_notice(node);
  }

 private:
  std::uint64_t client_;
  std::pmr::unsynchronized_pool_resource memory_;
  std::pmr::unordered_map<std::uint64_t, Call*> by_number_{&memory_};
  std::uint64_t last_number_ = 0;
};

}  // namespace redlock::core
