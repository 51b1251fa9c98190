// `watch_lock`, `Election::watch` and `Partitions::watch`. A watch is a loop of calls, each of which waits for the next
// change.

#include <utility>

#include "admin/next_change.hpp"
#include "api/call_loop.hpp"
#include "api/validate.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using admin::Scope;

/// Passes on each change of one name until it is stopped.
class WatchLoop final : public detail::CallLoop<admin::NextChange> {
 public:
  WatchLoop(const Client& client, admin::WatchState state, std::stop_token stop, Callback<LockReport> on_change)
      : CallLoop(client),
        state_(std::make_shared<admin::WatchState>(std::move(state))),
        stop_(std::move(stop)),
        on_change_(std::move(on_change)) {}

 private:
  std::shared_ptr<admin::NextChange> next_call() override {
    core::Engine& engine = runtime_->engine();
    auto call = std::make_shared<admin::NextChange>(engine.dispatcher(), engine.entropy(), state_);
    call->stop = stop_;
    const auto check = state_->scope == Scope::permits ? detail::check_partitions : detail::check_watch;
    return detail::fail_unless(check(state_->name, state_->permits), std::move(call));
  }

  // Other errors, such as `overloaded`, do not end the watch.
  bool is_ended_by(const Error& error) const override {
    return error.code() == Errc::cancelled || error.code() == Errc::closed || error.code() == Errc::invalid_argument;
  }

  void pass_on(LockReport change) override {
    if (on_change_ && !stop_.stop_requested()) {
      on_change_(std::move(change));
    }
  }

  std::shared_ptr<admin::WatchState> state_;
  std::stop_token stop_;
  Callback<LockReport> on_change_;
};

Callback<LockReport> telling_the_leader(Callback<std::optional<Leader>> on_change) {
  return [on_change = std::move(on_change)](const LockReport& report) mutable {
    if (on_change) {
      on_change(admin::leader_in(report));
    }
  };
}

Callback<LockReport> telling_the_owners(int count, Callback<Owners> on_change) {
  return [count, on_change = std::move(on_change)](const LockReport& report) mutable {
    if (on_change) {
      on_change(admin::owners_in(report, count));
    }
  };
}

}  // namespace

Result<void> watch_lock(const Client& client, std::string_view name, int permits, std::stop_token stop,
                        Callback<LockReport> on_change) {
  return WatchLoop(client, admin::WatchState{std::string(name), Scope::all_holders, permits}, std::move(stop),
                   std::move(on_change))
      .run();
}

void async_watch_lock(const Client& client, std::string_view name, int permits, std::stop_token stop,
                      Callback<LockReport> on_change, Callback<Result<void>> callback) {
  std::make_shared<WatchLoop>(client, admin::WatchState{std::string(name), Scope::all_holders, permits},
                              std::move(stop), std::move(on_change))
      ->start(std::move(callback));
}

Result<void> Election::watch(Callback<std::optional<Leader>> on_change) const {
  return WatchLoop(client_, admin::WatchState{name_, Scope::leader}, options_.stop,
                   telling_the_leader(std::move(on_change)))
      .run();
}

void Election::async_watch(Callback<std::optional<Leader>> on_change, Callback<Result<void>> callback) const {
  std::make_shared<WatchLoop>(client_, admin::WatchState{name_, Scope::leader}, options_.stop,
                              telling_the_leader(std::move(on_change)))
      ->start(std::move(callback));
}

Result<void> Partitions::watch(Callback<Owners> on_change) const {
  return WatchLoop(client_, admin::WatchState{name_, Scope::permits, count_}, options_.stop,
                   telling_the_owners(count_, std::move(on_change)))
      .run();
}

void Partitions::async_watch(Callback<Owners> on_change, Callback<Result<void>> callback) const {
  std::make_shared<WatchLoop>(client_, admin::WatchState{name_, Scope::permits, count_}, options_.stop,
                              telling_the_owners(count_, std::move(on_change)))
      ->start(std::move(callback));
}

}  // namespace redlock
