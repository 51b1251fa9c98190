#pragma once

// Who holds a lock, from what the nodes say of it.

#include <cstddef>
#include <optional>
#include <span>

#include "protocol/replies.hpp"
#include "redlock/holder.hpp"

namespace redlock::core {

/// The holder as one node has it.
Holder holder_in(const Entry& entry);

/// One holder of a lock or of permits, and how many there are.
struct KnownHolder {
  Holder holder{};
  std::size_t count = 0;  ///< It is 0 if the nodes have not counted them.
};

/// The holder that most of the nodes name. Nothing if it is on too few to hold anything, even with the `unheard` ones.
std::optional<KnownHolder> agree_on_holder(std::span<const Holders* const> answers, std::size_t unheard, Quorum quorum);

}  // namespace redlock::core
