#pragma once

// Who holds a name, by the voting nodes alone.

#include <optional>
#include <string>
#include <vector>

#include "admin/query.hpp"
#include "redlock/election.hpp"
#include "redlock/inspect.hpp"
#include "redlock/partitions.hpp"

namespace redlock::admin {

struct Reading {
  Reading(std::string name, const std::vector<Answer>& answers, core::Quorum quorum);

  LockReport report;             ///< With only the holders that a quorum names.
  bool is_final;                 ///< The nodes that have not answered could add none to them.
  std::vector<Holder> in_doubt;  ///< Those that the nodes which have not answered could bring up to a quorum.
};

std::optional<Leader> leader_in(const LockReport& report);

/// The report must be one of `Scope::permits`.
Owners owners_in(const LockReport& report, int count);

}  // namespace redlock::admin
