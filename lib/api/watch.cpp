// `watch_lock`, `Election::watch` and `Partitions::watch`. A watch is a loop of calls, each of which waits for the next
// change.

#include <utility>

#include "admin/next_change.hpp"
#include "api/access.hpp"
#include "api/validate.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using admin::Scope;

/// Passes on each change of one name until it is stopped. An async loop is owned by its pending call, and keeps the
/// client open.
class WatchLoop : public std::enable_shared_from_this<WatchLoop> {
 public:
  WatchLoop(const Client& client, admin::WatchState state, std::stop_token stop, Callback<LockReport> on_change)
      : client_(client),
        state_(std::make_shared<admin::WatchState>(std::move(state))),
        stop_(std::move(stop)),
        on_change_(std::move(on_change)) {}

  Result<void> run() {
    for (;;) {
      Result<LockReport> change = runtime().wait_for(next_change(), detail::Runtime::Limit::none);
      if (ends_watch(change)) {
        return outcome_of(change.error());
      }
      pass_on(std::move(change));
    }
  }

  void start(Callback<Result<void>> on_done) {
    on_done_ = std::move(on_done);
    wait();
  }

 private:
  detail::Runtime& runtime() const { return detail::Access::runtime_of(client_); }

  std::shared_ptr<admin::NextChange> next_change() const {
    core::Engine& engine = runtime().engine();
    auto call = std::make_shared<admin::NextChange>(engine.dispatcher(), engine.entropy(), state_);
    call->stop = stop_;
    const auto check = state_->scope == Scope::permits ? detail::check_partitions : detail::check_watch;
    return detail::fail_unless(check(state_->name, state_->permits), std::move(call));
  }

  // Other errors, such as `overloaded`, do not end the watch: the reading is made again.
  static bool ends_watch(const Result<LockReport>& change) {
    return !change && (change.error().code() == Errc::cancelled || change.error().code() == Errc::closed ||
                       change.error().code() == Errc::invalid_argument);
  }

  static Result<void> outcome_of(const Error& error) {
    return error.code() == Errc::cancelled ? Result<void>() : tl::unexpected(error);
  }

  void pass_on(Result<LockReport> change) {
    if (change && on_change_ && !stop_.stop_requested()) {
      on_change_(std::move(*change));
    }
  }

  void wait() {
    runtime().submit(
        next_change(), [self = shared_from_this()](Result<LockReport> change) { self->on_result(std::move(change)); },
        detail::Runtime::Limit::none);
  }

  void on_result(Result<LockReport> change) {
    if (!ends_watch(change)) {
      // The watch goes on even if the callback throws.
      const std::shared_ptr<WatchLoop> go_on(this, [](WatchLoop* self) { self->wait(); });
      pass_on(std::move(change));
    } else if (on_done_) {
      on_done_(outcome_of(change.error()));
    }
  }

  Client client_;
  std::shared_ptr<admin::WatchState> state_;
  std::stop_token stop_;
  Callback<LockReport> on_change_;
  Callback<Result<void>> on_done_;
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
