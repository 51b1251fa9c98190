#pragma once

// The operators' calls. `redlock/inspect.hpp`, `Election::leader` and `Partitions::owners` say what each does.
// Arguments are not checked here.

#include <memory>
#include <string>
#include <vector>

#include "admin/holder_search.hpp"
#include "redlock/election.hpp"
#include "redlock/inspect.hpp"
#include "waiting/lines.hpp"

namespace redlock::admin {

template <class T>
using QueryFor = core::CallFor<T, Query>;

template <class T>
using SearchFor = core::CallFor<T, HolderSearch>;

/// For how long the keys of a released token stay: at most, or exactly.
struct Delay {
  core::Millis span{};
  bool is_exact = false;
};

std::shared_ptr<QueryFor<LockReport>> inspect(core::Dispatcher& dispatcher, std::string name);
std::shared_ptr<QueryFor<std::vector<LockReport>>> list_locks(core::Dispatcher& dispatcher, std::string prefix);
std::shared_ptr<QueryFor<void>> release_token(core::Dispatcher& dispatcher, std::string name, std::string token,
                                              Delay delay);
std::shared_ptr<QueryFor<void>> raise_fences(core::Dispatcher& dispatcher, core::NodeTime floor);
std::shared_ptr<SearchFor<std::optional<Leader>>> find_leader(core::Dispatcher& dispatcher, std::string name);
std::shared_ptr<SearchFor<Owners>> find_owners(core::Dispatcher& dispatcher, std::string name, int count);
std::shared_ptr<QueryFor<std::vector<Contention>>> most_contended(core::Dispatcher& dispatcher);
std::shared_ptr<core::CallFor<std::vector<Contention>>> own_waits(core::Dispatcher& dispatcher,
                                                                  const core::Lines& lines);
std::shared_ptr<QueryFor<Diagnosis>> diagnose(core::Dispatcher& dispatcher);

}  // namespace redlock::admin
