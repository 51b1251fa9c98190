#include "redlock/inspect.hpp"

#include <algorithm>
#include <utility>

#include "admin/calls.hpp"
#include "api/access.hpp"
#include "api/validate.hpp"
#include "locks/lock_parts.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using detail::check_name;
using detail::fail_unless;
using std::chrono::milliseconds;

constexpr auto runtime_of = detail::Access::runtime_of;

core::Dispatcher& dispatcher_of(const Client& client) { return runtime_of(client).engine().dispatcher(); }

auto inspection(const Client& client, std::string_view name) {
  return fail_unless(check_name(name), admin::inspect(dispatcher_of(client), std::string(name)));
}

auto leader_search(const Client& client, const std::string& name) {
  return fail_unless(check_name(name), admin::find_leader(dispatcher_of(client), name));
}

auto owner_search(const Client& client, const std::string& name, int count) {
  return fail_unless(detail::check_partitions(name, count), admin::find_owners(dispatcher_of(client), name, count));
}

auto token_release(const Client& client, std::string_view name, std::string_view token, admin::Delay delay) {
  return fail_unless(detail::check_token_release(name, token, delay.span),
                     admin::release_token(dispatcher_of(client), std::string(name), std::string(token), delay));
}

}  // namespace

Result<LockReport> inspect(const Client& client, std::string_view name) {
  return runtime_of(client).wait_for(inspection(client, name));
}

void async_inspect(const Client& client, std::string_view name, Callback<Result<LockReport>> callback) {
  runtime_of(client).submit(inspection(client, name), std::move(callback));
}

Result<std::vector<LockReport>> list_locks(const Client& client, std::string_view prefix) {
  return runtime_of(client).wait_for(admin::list_locks(dispatcher_of(client), std::string(prefix)));
}

void async_list_locks(const Client& client, std::string_view prefix,
                      Callback<Result<std::vector<LockReport>>> callback) {
  runtime_of(client).submit(admin::list_locks(dispatcher_of(client), std::string(prefix)), std::move(callback));
}

Result<std::vector<Contention>> most_contended(const Client& client) {
  return runtime_of(client).wait_for(admin::most_contended(dispatcher_of(client)));
}

void async_most_contended(const Client& client, Callback<Result<std::vector<Contention>>> callback) {
  runtime_of(client).submit(admin::most_contended(dispatcher_of(client)), std::move(callback));
}

Result<std::vector<Contention>> own_waits(const Client& client) {
  const core::Lines& lines = runtime_of(client).engine().lock_parts().leases.lines;
  return runtime_of(client).wait_for(admin::own_waits(dispatcher_of(client), lines));
}

Result<void> release_token(const Client& client, std::string_view name, std::string_view token, milliseconds delay) {
  return runtime_of(client).wait_for(token_release(client, name, token, {delay}));
}

void async_release_token(const Client& client, std::string_view name, std::string_view token, milliseconds delay,
                         Callback<Result<void>> callback) {
  runtime_of(client).submit(token_release(client, name, token, {delay}), std::move(callback));
}

Result<void> release_token_after(const Client& client, std::string_view name, std::string_view token,
                                 milliseconds delay) {
  // Redis refuses an expiry that overflows, and a century is as good as for ever.
  const admin::Delay exact{.span = std::min<milliseconds>(delay, std::chrono::years(100)), .is_exact = true};
  return runtime_of(client).wait_for(token_release(client, name, token, exact));
}

Result<void> raise_fences(const Client& client, std::int64_t fence) {
  return runtime_of(client).wait_for(
      fail_unless(detail::check_fence(fence), admin::raise_fences(dispatcher_of(client), fence)));
}

Result<Diagnosis> diagnose(const Client& client) {
  return runtime_of(client).wait_for(admin::diagnose(dispatcher_of(client)));
}

void async_diagnose(const Client& client, Callback<Result<Diagnosis>> callback) {
  runtime_of(client).submit(admin::diagnose(dispatcher_of(client)), std::move(callback));
}

Result<std::optional<Leader>> Election::leader() const {
  return runtime_of(client_).wait_for(leader_search(client_, name_));
}

void Election::async_leader(Callback<Result<std::optional<Leader>>> callback) const {
  runtime_of(client_).submit(leader_search(client_, name_), std::move(callback));
}

Result<Owners> Partitions::owners() const { return runtime_of(client_).wait_for(owner_search(client_, name_, count_)); }

void Partitions::async_owners(Callback<Result<Owners>> callback) const {
  runtime_of(client_).submit(owner_search(client_, name_, count_), std::move(callback));
}

}  // namespace redlock
