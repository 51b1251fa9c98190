#include "protocol/weight.hpp"

#include <algorithm>
#include <string>
#include <variant>

#include "base/overloaded.hpp"

namespace redlock::core {
namespace {

// A lock's record costs the node about as much again as its key.
std::size_t work_for(const Bid& bid, std::size_t per_key) {
  return (bid.may_have_records ? 2 : 1) * per_key * bid.key_count();
}

// Lua copies and hashes a name several times, so a long one weighs more.
constexpr std::size_t name_bytes_per_unit = 64;
constexpr std::size_t payload_bytes_per_unit = 512;

// A survey reads this many permits in the time of one unit.
constexpr std::size_t permits_per_unit = 7;

std::size_t size_of(const std::string& name) { return name.size(); }

std::size_t weight_of_key(const Command& command, const Bid& bid) {
  const bool is_shared = bid.kind == Kind::shared;
  if (std::holds_alternative<command::Set>(command)) {
    return 2;
  }
  if (std::holds_alternative<command::Renew>(command)) {
    return is_shared || !bid.payload.empty() ? 8 : 2;
  }
  if (std::holds_alternative<command::Release>(command)) {
    return is_shared ? 8 : 2 + (bid.ticket.empty() ? 0 : 1);
  }
  return is_shared || !bid.ticket.empty() ? 9 : 6;
}

}  // namespace

std::size_t work_of(const Command& command) {
  using namespace command;
  const auto per_key = [](const Bid& bid) -> std::size_t { return bid.kind == Kind::shared ? 4 : 2; };
  return std::visit(
      Overloaded{[](const Set& set) { return work_for(*set.ballot.bid, set.fence == 0 ? 1 : 2); },
                 [](const Claim& claim) { return work_for(*claim.ballot.bid, claim.ballot.bid->permits > 0 ? 6 : 4); },
                 [&](const Renew& renew) { return work_for(*renew.ballot.bid, per_key(*renew.ballot.bid)); },
                 [](const Swap& swap) { return work_for(*swap.ballot.bid, 6); },
                 [&](const command::Release& release) { return work_for(*release.bid, per_key(*release.bid)); },
                 [](const ReadRecords& read) { return 1 + (read.keys.size() / 4); },
                 [](const Revise& revise) { return 3 * revise.revisions.size(); },
                 [](const ReadHolders& read) { return 16 + (static_cast<std::size_t>(read.permits) / 8); },
                 [](const Inspect&) -> std::size_t { return 1000; }, [](const Scan&) -> std::size_t { return 1000; },
                 [](const ReadContended&) -> std::size_t { return 1000; },
                 [](const RaiseFloors&) -> std::size_t { return 1000; },
                 [](const Probe&) -> std::size_t { return 100; }, [](const auto&) -> std::size_t { return 1; }},
      command);
}

Weight::Weight(const Command& command, const Config& config) {
  const Bid* const bid = bid_of(command);
  if (bid == nullptr) {
    total = 2;
    return;
  }
  const std::size_t longest = std::ranges::max_element(bid->names, {}, size_of)->size() + config.key_prefix.size();
  // A reader or a caller for permits may have to look through the front of its queue, and may wake all of that.
  const bool has_company = bid->kind != Kind::exclusive && !std::holds_alternative<command::Renew>(command);
  const std::size_t per_key = weight_of_key(command, *bid) + (longest / name_bytes_per_unit);
  const std::size_t once = (has_company ? 6 + (static_cast<std::size_t>(bid->permits) / permits_per_unit) : 0) +
                           (bid->payload->size() / payload_bytes_per_unit);
  total = once + (per_key * bid->key_count());
  if (total > config.script_weight && bid->key_count() > 1) {
    keys_per_script = std::max<std::size_t>((config.script_weight - std::min(once, config.script_weight)) / per_key, 1);
  }
}

}  // namespace redlock::core
