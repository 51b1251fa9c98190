#pragma once

// The operators' calls. `redlock/inspect.hpp` and `Election::leader` say what each does. Arguments are not checked
// here.

#include <memory>
#include <string>
#include <vector>

#include "admin/query.hpp"
#include "redlock/election.hpp"
#include "redlock/inspect.hpp"

namespace redlock::admin {

template <class T>
using QueryFor = core::CallFor<T, Query>;

std::shared_ptr<QueryFor<LockReport>> inspect(std::string name);
std::shared_ptr<QueryFor<std::vector<LockReport>>> list_locks(std::string prefix);
std::shared_ptr<QueryFor<void>> release_token(std::string name, std::string token, core::Millis delay);
std::shared_ptr<QueryFor<std::optional<Leader>>> find_leader(std::string name);

/// `wall_offset` turns the client's own clock into this machine's time since 1970.
std::shared_ptr<QueryFor<Diagnosis>> diagnose(core::Duration wall_offset);

}  // namespace redlock::admin
