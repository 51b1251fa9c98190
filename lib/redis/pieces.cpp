// A command with many keys would keep its script running for too long, and the node from all else. So it goes as
// several calls, each with some of the keys. Each key is a lock of its own, so it is enough that the node's vote is a
// yes only if every call's is.

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "redis/commands.hpp"

namespace redlock::redis {
namespace {

using core::ClaimVote;
using core::Verdict;

// The places of a piece's keys among those of the whole command.
struct KeyRange {
  KeyRange(const core::Batch& batch, std::size_t index)
      : first(static_cast<std::ptrdiff_t>(index * batch.keys_per_script)),
        end(static_cast<std::ptrdiff_t>(
            std::min((index + 1) * batch.keys_per_script, core::bid_of(batch.commands.front())->key_count()))) {}

  std::ptrdiff_t first;
  std::ptrdiff_t end;
};

// The weightiest reason wins, as it does among the keys of one call.
Verdict worse_of(Verdict a, Verdict b) {
  constexpr std::array rising{Verdict::yes, Verdict::low_fence, Verdict::recorded, Verdict::queued, Verdict::no};
  return std::ranges::find(rising, a) < std::ranges::find(rising, b) ? b : a;
}

void add_piece(ClaimVote& whole, ClaimVote piece, std::size_t keys) {
  // A floor that is beyond the range of fences is empty, and must stay so.
  if (piece.verdict == Verdict::low_fence) {
    const bool is_first = whole.verdict != Verdict::low_fence;
    whole.floor = is_first || !piece.floor || (whole.floor && piece.floor > whole.floor) ? piece.floor : whole.floor;
  }
  whole.verdict = worse_of(whole.verdict, piece.verdict);
  whole.expires_in = whole.verdict == Verdict::data ? std::nullopt : std::max(whole.expires_in, piece.expires_in);
  piece.name_states.resize(keys, '-');
  whole.name_states += piece.name_states;
  if (!piece.vacancies.empty()) {
    whole.vacancies = std::move(piece.vacancies);
  }
  whole.queue_length = std::max(whole.queue_length, piece.queue_length);
  if (!whole.holders.one) {
    whole.holders = std::move(piece.holders);
  }
  whole.records.insert(whole.records.end(), piece.records.begin(), piece.records.end());
}

bool decode_claim_pieces(const core::Batch& batch, const std::vector<Value>& values, ClaimVote& whole) {
  const core::Bid& bid = *core::bid_of(batch.commands.front());
  std::vector<int> taken;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const KeyRange keys(batch, index);
    ClaimVote piece;
    if (values[index].elements.size() != 1 || !decode_claim(bid, values[index].elements.front(), piece)) {
      return false;
    }
    if (piece.verdict == Verdict::yes && bid.kind == core::Kind::permit) {
      taken.insert(taken.end(), bid.places->begin() + keys.first, bid.places->begin() + keys.end);
    }
    add_piece(whole, std::move(piece), static_cast<std::size_t>(keys.end - keys.first));
  }
  whole.floor = whole.verdict == Verdict::low_fence ? whole.floor : std::nullopt;
  // The permits of the pieces that were granted are about to be given back, unless all were.
  for (const int permit : taken) {
    if (std::cmp_less(permit, whole.vacancies.size())) {
      whole.vacancies[static_cast<std::size_t>(permit)] = whole.verdict == Verdict::yes ? '0' : '1';
    }
  }
  return true;
}

}  // namespace

std::size_t count_pieces(const core::Batch& batch) {
  REDLOCK_ASSERT(batch.keys_per_script > 0 && batch.commands.size() == 1);
  return (core::bid_of(batch.commands.front())->key_count() + batch.keys_per_script - 1) / batch.keys_per_script;
}

core::Batch piece_of(const core::Batch& batch, std::size_t index) {
  const core::Bid& whole = *core::bid_of(batch.commands.front());
  const KeyRange keys(batch, index);
  const bool is_permit = whole.kind == core::Kind::permit;
  const auto bid = std::make_shared<const core::Bid>(core::Bid{
      .kind = whole.kind,
      .names = is_permit ? whole.names
                         : core::Names(std::vector(whole.names.begin() + keys.first, whole.names.begin() + keys.end)),
      .token = whole.token,
      .ticket = whole.ticket,
      .places = is_permit ? std::vector(whole.places->begin() + keys.first, whole.places->begin() + keys.end)
                          : std::vector<int>(),
      .permits = whole.permits,
      .may_have_records = whole.may_have_records,
      .payload = whole.payload});

  core::Batch piece{.to = batch.to,
                    .listening = batch.listening,
                    .commands = batch.commands,
                    .rules = batch.rules,
                    .is_later_piece = index > 0};
  std::visit(
      [&](auto& command) {
        if constexpr (requires { command.ballot; }) {
          command.ballot.bid = bid;
        } else if constexpr (requires { command.bid; }) {
          command.bid = bid;
        }
      },
      piece.commands.front());
  // No waiter is woken for permits before the last piece. A claim needs those that are left, and the rest of a release
  // would have to compete with the crowd that it has woken.
  const bool has_successor = is_permit && index + 1 < count_pieces(batch);
  if (auto* const claim = std::get_if<command::Claim>(&piece.commands.front())) {
    claim->has_successor = claim->has_successor || has_successor;
  } else if (auto* const release = std::get_if<command::Release>(&piece.commands.front())) {
    release->has_successor = release->has_successor || has_successor;
  }
  return piece;
}

bool decode_pieces(const core::Batch& batch, const std::vector<Value>& values, Replies& votes) {
  if (batch.is<command::Claim>()) {
    return decode_claim_pieces(batch, values,
                               std::get<ClaimVote>(votes.emplace_back(ClaimVote{.verdict = Verdict::yes})));
  }
  std::string letters;
  for (const Value& value : values) {
    letters += value.text;
  }
  return decode_letters(batch, letters, votes);
}

}  // namespace redlock::redis
