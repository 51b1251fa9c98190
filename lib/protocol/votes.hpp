#pragma once

#include "group/round.hpp"

namespace redlock::core {

/// What the votes of a renewal or a swap say so far about the token that it names.
struct TokenVotes {
  TokenVotes(const Round& round, std::size_t quorum) {
    const NodeSet had = round.said(Verdict::yes);
    const NodeSet has = had | round.said(Verdict::restored);
    const NodeSet lacked = round.voted() - had;
    is_denied = lacked.size() >= quorum;
    is_enough = !is_denied && has.size() >= quorum;
    may_change = !is_denied && ((lacked | round.pending()).size() >= quorum ||
                                (!is_enough && (has | round.pending()).size() >= quorum));
    // No quorum lacked the token, so a quorum that has it includes a node that had it.
    REDLOCK_ASSERT(!is_enough || !had.empty());
  }

  bool is_denied = false;   ///< A quorum did not have the token.
  bool is_enough = false;   ///< That is not so, and a quorum has the keys now.
  bool may_change = false;  ///< The nodes that have not answered could change one of those.
};

}  // namespace redlock::core
