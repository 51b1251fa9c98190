#include "locks/explain_busy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "calls/answers.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {
namespace {

// Empty unless records are all that stood in the way.
std::string describe_records(const Round& round) {
  if (!is_blocked_by_records(round)) {
    return "";
  }
  for (const auto& [node, vote] : round.claim_votes) {
    if (const std::optional<Millis> left = vote.vacant_in();
        round.votes.said(Verdict::recorded).has(node) && !vote.records.empty() && left) {
      return fmt::format(
          " Only a record blocks it, for up to {} unless it is renewed: that of the lease {}. Its key is gone, but its "
          "holder may still be working, and only watching it for that long can tell. If it is dead, release its token.",
          in_seconds(time_until_vacant(round).value_or(*left)), core::quoted(vote.records.front().token));
    }
  }
  return "";
}

// The names to which a refusing voter has given this letter in `ClaimVote::name_states`.
std::vector<std::string> names_marked(const Names& names, const Round& round, char letter) {
  std::vector<std::string> marked;
  for (std::size_t at = 0; const std::string& name : names) {
    if (std::ranges::any_of(round.claim_votes, [&](const std::pair<Node, ClaimVote>& each) {
          const std::string& letters = each.second.name_states;
          return round.votes.refused().has(each.first) && letters.size() == names.size() && letters[at] == letter;
        })) {
      marked.push_back(core::quoted(name));
    }
    ++at;
  }
  return marked;
}

constexpr std::string_view remedy_for_busy = " Try again later, or wait longer.";

// Another library's token is not shown, since it may be the value of a key that is no lock.
std::string describe(const KnownHolder& known) {
  const Holder& holder = known.holder;
  const std::string who = holder.owner ? fmt::format("{} (pid {})", printable(holder.owner->host), holder.owner->pid)
                                       : "another library or program";
  const std::string how_long = fmt::format("for another {}, unless that is renewed", in_seconds(holder.time_left));
  if (holder.kind == Kind::permit) {
    return fmt::format(" Of its permits, {} {} held, and number {} by {} {}.", known.count,
                       known.count == 1 ? "is" : "are", holder.permit, who, how_long);
  }
  if (holder.kind == Kind::shared && known.count > 1) {
    return fmt::format(" It is held by {} readers, longest by {} {}.", known.count, who, how_long);
  }
  return fmt::format(" It is held by {}{} {}.", holder.kind == Kind::shared ? "the reader " : "", who, how_long);
}

// The start of the message, such as `"a", "b" are`. Of several names it gives those that are held, or if none is, those
// that earlier callers wait for.
std::string subject_of(const Names& names, const Round& round) {
  constexpr std::size_t most_shown = 10;
  std::vector<std::string> busy = names_marked(names, round, 'h');
  if (busy.empty()) {
    busy = names_marked(names, round, 'q');
  }
  if (busy.empty()) {
    return core::quoted(names.front()) + (names.size() == 1 ? " is" : " or a name locked with it is");
  }
  const std::string more = busy.size() > most_shown ? fmt::format(" and {} more", busy.size() - most_shown) : "";
  busy.resize(std::min(busy.size(), most_shown));
  return fmt::format("{}{} {}", fmt::join(busy, ", "), more, busy.size() == 1 ? "is" : "are");
}

}  // namespace

Error busy(const NodeGroup& nodes, const Round& round) {
  const Bid& bid = round.bid();
  return {Errc::busy,
          fmt::format("{} busy: {} of {} nodes granted {}, and it takes {}.{}{}", subject_of(bid.names, round),
                      round.votes.said(Verdict::yes).size(), nodes.all().size(),
                      bid.key_count() == 1 ? "it" : "all that was asked for", nodes.quorum().size(),
                      describe_records(round), remedy_for_busy),
          node_answers(nodes, &round), time_until_vacant(round)};
}

Error with_holder(const Error& refusal, const Round& round) {
  std::optional<KnownHolder> known = holder_in_way(round);
  if (!known) {
    return refusal;
  }
  std::string message = refusal.message();
  REDLOCK_ASSERT(message.ends_with(remedy_for_busy));
  message.insert(message.size() - remedy_for_busy.size(), describe(*known));
  const Millis retry_after = refusal.retry_after().value_or(time_until_vacant(round).value_or(known->holder.time_left));
  return {Errc::busy, std::move(message), refusal.nodes(), retry_after,
          std::make_shared<const Holder>(std::move(known->holder))};
}

Error busy_with_data(const Error& refusal, const Bid& bid, const Round& round) {
  return {Errc::busy,
          subject_of(bid.names, round) +
              " busy: its key never expires, so it is probably data. If so, lock another name, or set a key_prefix. If "
              "it is another library's lock with no expiry, keep the name: only that library can release it.",
          refusal.nodes()};
}

Error busy_when_last_tried(std::string_view name) {
  return {Errc::busy, core::quoted(name) +
                          " is busy: it was taken when it was last tried, and the client had no room for another try "
                          "in time. Try again later, or wait longer."};
}

}  // namespace redlock::core
