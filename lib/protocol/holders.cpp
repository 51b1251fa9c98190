#include "protocol/holders.hpp"

#include <algorithm>

#include "protocol/tokens.hpp"

namespace redlock::core {

Holder holder_in(const Entry& entry) {
  const LockKind single = entry.type == Entry::Type::permit ? LockKind::permit : LockKind::exclusive;
  return {.kind = entry.type == Entry::Type::reader ? LockKind::shared : single,
          .permit = entry.permit,
          .token = entry.text,
          .owner = owner_of(entry.text),
          .time_left = entry.time,
          .nodes = 1,
          .record_only = entry.record_only ? 1U : 0U,
          .payload = entry.payload};
}

std::optional<KnownHolder> agree_on_holder(std::span<const Holders* const> answers, std::size_t unheard,
                                           Quorum quorum) {
  const auto nodes_with = [&](const Holders* answer) {
    return static_cast<std::size_t>(std::ranges::count_if(answers, [&](const Holders* other) {
      return answer->one && other->one && other->one->text == answer->one->text;
    }));
  };
  const auto best = std::ranges::max_element(answers, {}, nodes_with);
  const std::optional<Entry>* const named = best == answers.end() ? nullptr : &(*best)->one;
  if (named == nullptr || !named->has_value()) {
    return std::nullopt;
  }
  // Of several readers or holders of permits, each node may name another, so it is enough that it names any.
  KnownHolder known{.holder = holder_in(named->value()), .count = (*best)->count};
  known.holder.nodes = nodes_with(*best);
  const auto naming_any = std::ranges::count_if(answers, [](const Holders* each) { return each->one.has_value(); });
  const std::size_t witnesses = known.count == 1 ? known.holder.nodes : static_cast<std::size_t>(naming_any);
  return quorum.is_met_by(witnesses + unheard) ? std::optional(std::move(known)) : std::nullopt;
}

}  // namespace redlock::core
