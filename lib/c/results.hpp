#pragma once

// `to_c` converts the result of a C++ call to a handle or a struct, which the C caller then owns.

#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "redlock/election.hpp"
#include "redlock/export.hpp"
#include "redlock/inspect.hpp"
#include "redlock/partitions.hpp"
#include "redlock/redlock.h"

namespace redlock::c {

REDLOCK_INTERNAL_API redlock_error* to_c(const Error& error);

/// If there is no memory for the error, this returns a static one, which `redlock_error_free` knows not to free.
REDLOCK_INTERNAL_API redlock_error* to_c(const std::exception& exception) noexcept;

inline std::int64_t to_c(std::int64_t number) { return number; }
inline int to_c(int descriptor) { return descriptor; }
inline std::int64_t to_c(std::chrono::milliseconds span) { return span.count(); }
char* to_c(const std::string& text);

redlock_options* to_c(Options options);
redlock_lock_options* to_c(LockOptions options);
redlock_cancel* to_c(std::stop_source source);
REDLOCK_INTERNAL_API redlock_client* to_c(const Client& client);
redlock_lease* to_c(Lease lease);
redlock_lease* to_c(Term term);
redlock_partition* to_c(Partition partition);

redlock_leader* to_c(const std::optional<Leader>& leader);
redlock_owners* to_c(const Owners& owners);
redlock_stats* to_c(const Stats& stats);
redlock_report* to_c(const LockReport& report);
redlock_listing* to_c(const std::vector<LockReport>& reports);
redlock_diagnosis* to_c(const Diagnosis& diagnosis);
redlock_event* to_c(const Event& event);

/// Frees what a completion points to, but not the completion.
void free_members(const redlock_completion& completion);

}  // namespace redlock::c
