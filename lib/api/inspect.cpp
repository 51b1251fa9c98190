#include "redlock/inspect.hpp"

#include <utility>

#include "admin/calls.hpp"
#include "api/access.hpp"
#include "api/validate.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using detail::check_name;
using detail::fail_unless;
using std::chrono::milliseconds;

constexpr auto runtime_of = detail::Access::runtime_of;

auto inspection(std::string_view name) { return fail_unless(check_name(name), admin::inspect(std::string(name))); }

auto leader_search(const std::string& name) { return fail_unless(check_name(name), admin::find_leader(name)); }

auto token_release(std::string_view name, std::string_view token, milliseconds delay) {
  return fail_unless(detail::check_token_release(name, token, delay),
                     admin::release_token(std::string(name), std::string(token), delay));
}

}  // namespace

Result<LockReport> inspect(const Client& client, std::string_view name) {
  return runtime_of(client).wait_for(inspection(name));
}

void async_inspect(const Client& client, std::string_view name, Callback<Result<LockReport>> callback) {
  runtime_of(client).submit(inspection(name), std::move(callback));
}

Result<std::vector<LockReport>> list_locks(const Client& client, std::string_view prefix) {
  return runtime_of(client).wait_for(admin::list_locks(std::string(prefix)));
}

void async_list_locks(const Client& client, std::string_view prefix,
                      Callback<Result<std::vector<LockReport>>> callback) {
  runtime_of(client).submit(admin::list_locks(std::string(prefix)), std::move(callback));
}

Result<void> release_token(const Client& client, std::string_view name, std::string_view token, milliseconds delay) {
  return runtime_of(client).wait_for(token_release(name, token, delay));
}

void async_release_token(const Client& client, std::string_view name, std::string_view token, milliseconds delay,
                         Callback<Result<void>> callback) {
  runtime_of(client).submit(token_release(name, token, delay), std::move(callback));
}

Result<Diagnosis> diagnose(const Client& client) { return runtime_of(client).wait_for(admin::diagnose()); }

void async_diagnose(const Client& client, Callback<Result<Diagnosis>> callback) {
  runtime_of(client).submit(admin::diagnose(), std::move(callback));
}

Result<std::optional<Leader>> Election::leader() const { return runtime_of(client_).wait_for(leader_search(name_)); }

void Election::async_leader(Callback<Result<std::optional<Leader>>> callback) const {
  runtime_of(client_).submit(leader_search(name_), std::move(callback));
}

}  // namespace redlock
