#include "c/results.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

#include "api/access.hpp"
#include "c/handles.hpp"
#include "c/structs.hpp"

namespace redlock::c {
namespace {

/// A struct for C, and the memory that it points into.
template <class Struct>
struct Owned : Struct {
  Structs structs;
};

template <class Value>
auto* owned_copy(const Value& value) {
  using Struct = decltype(Structs().from(value));
  auto owned = std::make_unique<Owned<Struct>>();
  static_cast<Struct&>(*owned) = owned->structs.from(value);
  return static_cast<Struct*>(owned.release());
}

template <class Struct>
void free_owned(const Struct* pointer) {
  delete static_cast<const Owned<Struct>*>(pointer);
}

redlock_error* out_of_memory() {
  static redlock_error error{
      REDLOCK_UNAVAILABLE, "memory has run out. Give the process more.", -1, nullptr, 0, nullptr};
  return &error;
}

}  // namespace

redlock_error* to_c(const Error& error) { return owned_copy(error); }

redlock_error* to_c(const std::exception& exception) noexcept {
  try {
    return dynamic_cast<const std::invalid_argument*>(&exception)
               ? to_c(Error(Errc::invalid_argument, exception.what()))
               : to_c(Error(Errc::unavailable, fmt::format("the call cannot be made ({}). Raise the limits on memory, "
                                                           "threads and open files.",
                                                           exception.what())));
  } catch (const std::exception&) {
    return out_of_memory();
  }
}

char* to_c(const std::string& text) {
  char* const copy = strdup(text.c_str());
  return copy ? copy : throw std::bad_alloc();
}

redlock_options* to_c(Options options) { return new redlock_options{std::move(options)}; }
redlock_lock_options* to_c(LockOptions options) { return new redlock_lock_options{std::move(options)}; }
redlock_cancel* to_c(std::stop_source source) { return new redlock_cancel{std::move(source)}; }
redlock_client* to_c(const Client& client) { return new redlock_client{client}; }
redlock_lease* to_c(Lease lease) { return new redlock_lease{std::move(lease)}; }
redlock_lease* to_c(Term term) { return to_c(detail::Access::lease_of(std::move(term))); }

redlock_partition* to_c(Partition partition) {
  Lease lease = detail::Access::take_lease(partition);
  return new redlock_partition{std::move(partition), {std::move(lease)}};
}

redlock_leader* to_c(const std::optional<Leader>& leader) { return leader ? owned_copy(*leader) : nullptr; }
redlock_owners* to_c(const Owners& owners) { return owned_copy(owners); }
redlock_stats* to_c(const Stats& stats) { return owned_copy(stats); }
redlock_report* to_c(const LockReport& report) { return owned_copy(report); }
redlock_listing* to_c(const std::vector<LockReport>& reports) { return owned_copy(reports); }
redlock_diagnosis* to_c(const Diagnosis& diagnosis) { return owned_copy(diagnosis); }
redlock_event* to_c(const Event& event) { return owned_copy(event); }

void free_members(const redlock_completion& completion) {
  redlock_error_free(completion.error);
  redlock_lease_free(completion.lease);
  std::free(completion.handle);
  free_owned(completion.leader);
  free_owned(completion.report);
  free_owned(completion.listing);
  free_owned(completion.diagnosis);
  free_owned(completion.event);
  redlock_partition_free(completion.partition);
  free_owned(completion.owners);
  std::free(const_cast<char*>(completion.log_line));
}

}  // namespace redlock::c

using redlock::c::free_owned;

void redlock_error_free(redlock_error* error) { free_owned(error == redlock::c::out_of_memory() ? nullptr : error); }
void redlock_leader_free(redlock_leader* leader) { free_owned(leader); }
void redlock_owners_free(redlock_owners* owners) { free_owned(owners); }
void redlock_stats_free(redlock_stats* stats) { free_owned(stats); }
void redlock_report_free(redlock_report* report) { free_owned(report); }
void redlock_listing_free(redlock_listing* listing) { free_owned(listing); }
void redlock_diagnosis_free(redlock_diagnosis* diagnosis) { free_owned(diagnosis); }

void redlock_completion_free(redlock_completion* completion) {
  if (completion) {
    redlock::c::free_members(*completion);
    delete completion;
  }
}
