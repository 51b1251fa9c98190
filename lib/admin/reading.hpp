#pragma once

// Who holds a name, by the voting nodes alone.

#include <optional>
#include <string>
#include <vector>

#include "admin/query.hpp"
#include "redlock/election.hpp"
#include "redlock/inspect.hpp"

namespace redlock::admin {

struct Reading {
  Reading(std::string name, const std::vector<Answer>& answers, core::Quorum quorum);

  LockReport report;  ///< With only the holders that a quorum names.
  bool is_final;      ///< The nodes that have not answered could add none to them.
};

std::optional<Leader> leader_in(const LockReport& report);

}  // namespace redlock::admin
