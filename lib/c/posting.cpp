// The callbacks that post what an async call gives to a completion queue.

#include "c/queue.hpp"
#include "c/results.hpp"

using namespace redlock::c;

namespace {

template <auto Member, redlock_completion_kind Kind = REDLOCK_COMPLETION_RESULT>
void post_as(void* user, redlock_error* error, auto value) {
  redlock_completion completion = completion_of(Kind);
  completion.error = error;
  completion.*Member = value;
  auto* const queue = static_cast<redlock_queue*>(user);
  if (!queue) {
    free_members(completion);
    return;
  }
  queue->post(completion);
  if (Kind == REDLOCK_COMPLETION_RESULT) {
    queue->drop_owner();
  }
}

}  // namespace

void redlock_post_done(void* user, redlock_error* error) { post_as<&redlock_completion::error>(user, error, error); }

void redlock_post_lease(void* user, redlock_error* error, redlock_lease* lease) {
  post_as<&redlock_completion::lease>(user, error, lease);
}

void redlock_post_handle(void* user, redlock_error* error, char* handle) {
  post_as<&redlock_completion::handle>(user, error, handle);
}

void redlock_post_validity(void* user, redlock_error* error, int64_t validity_ms) {
  post_as<&redlock_completion::validity_ms>(user, error, validity_ms);
}

void redlock_post_leader(void* user, redlock_error* error, redlock_leader* leader) {
  post_as<&redlock_completion::leader>(user, error, leader);
}

void redlock_post_report(void* user, redlock_error* error, redlock_report* report) {
  post_as<&redlock_completion::report>(user, error, report);
}

void redlock_post_listing(void* user, redlock_error* error, redlock_listing* listing) {
  post_as<&redlock_completion::listing>(user, error, listing);
}

void redlock_post_diagnosis(void* user, redlock_error* error, redlock_diagnosis* diagnosis) {
  post_as<&redlock_completion::diagnosis>(user, error, diagnosis);
}

void redlock_post_owners(void* user, redlock_error* error, redlock_owners* owners) {
  post_as<&redlock_completion::owners>(user, error, owners);
}

void redlock_post_leader_change(void* user, redlock_error* error, redlock_leader* leader) {
  post_as<&redlock_completion::leader, REDLOCK_COMPLETION_CHANGE>(user, error, leader);
}

void redlock_post_report_change(void* user, redlock_error* error, redlock_report* report) {
  post_as<&redlock_completion::report, REDLOCK_COMPLETION_CHANGE>(user, error, report);
}

void redlock_post_owners_change(void* user, redlock_error* error, redlock_owners* owners) {
  post_as<&redlock_completion::owners, REDLOCK_COMPLETION_CHANGE>(user, error, owners);
}

void redlock_post_gain(void* user, redlock_error* error, redlock_partition* partition) {
  post_as<&redlock_completion::partition, REDLOCK_COMPLETION_GAIN>(user, error, partition);
}
