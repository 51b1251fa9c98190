// `watch_lock` and `Election::watch`: one call for the next change after another.

#include <utility>

#include "admin/next_change.hpp"
#include "api/access.hpp"
#include "api/stoppable.hpp"
#include "api/validate.hpp"

namespace redlock {
namespace {

using admin::Scope;

/// An async one is owned by its pending call, and keeps the client open.
class Watching : public std::enable_shared_from_this<Watching> {
 public:
  Watching(const Client& client, admin::Watcher watcher, std::stop_token stop, Callback<LockReport> on_change)
      : client_(client),
        watcher_(std::make_shared<admin::Watcher>(std::move(watcher))),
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
    return detail::fail_unless(detail::check_watch(watcher_->name, watcher_->permits),
                               std::make_shared<detail::Stoppable<admin::NextChange>>(runtime(), stop_, watcher_));
  }

  // A reading that found no room in the windows fails, and is simply made again.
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
      const std::shared_ptr<Watching> go_on(this, [](Watching* self) { self->wait(); });
      pass_on(std::move(change));
    } else if (on_done_) {
      on_done_(outcome_of(change.error()));
    }
  }

  Client client_;
  std::shared_ptr<admin::Watcher> watcher_;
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

}  // namespace

Result<void> watch_lock(const Client& client, std::string_view name, int permits, std::stop_token stop,
                        Callback<LockReport> on_change) {
  return Watching(client, admin::Watcher{std::string(name), Scope::all_holders, permits}, std::move(stop),
                  std::move(on_change))
      .run();
}

void async_watch_lock(const Client& client, std::string_view name, int permits, std::stop_token stop,
                      Callback<LockReport> on_change, Callback<Result<void>> callback) {
  std::make_shared<Watching>(client, admin::Watcher{std::string(name), Scope::all_holders, permits}, std::move(stop),
                             std::move(on_change))
      ->start(std::move(callback));
}

Result<void> Election::watch(Callback<std::optional<Leader>> on_change) const {
  return Watching(client_, admin::Watcher{name_, Scope::leader}, options_.stop,
                  telling_the_leader(std::move(on_change)))
      .run();
}

void Election::async_watch(Callback<std::optional<Leader>> on_change, Callback<Result<void>> callback) const {
  std::make_shared<Watching>(client_, admin::Watcher{name_, Scope::leader}, options_.stop,
                             telling_the_leader(std::move(on_change)))
      ->start(std::move(callback));
}

}  // namespace redlock
