#include "redlock/election.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "api/access.hpp"
#include "base/text.hpp"
#include "calls/pause.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using namespace std::chrono_literals;

struct Stop {
  std::stop_source source;

  // A copy, since a stop callback may destroy the term and this with it.
  void operator()() const { std::stop_source(source).request_stop(); }
};

/// Keeps a candidate in the race through failures that an operator or time can mend.
class Setbacks {
 public:
  /// The election's client must outlive this.
  Setbacks(const Client& client, std::string name, const LockOptions& options)
      : runtime(detail::Access::runtime_of(client)), name_(std::move(name)), wait_(options.wait), stop_(options.stop) {}

  detail::Runtime& runtime;

  /// Called before the first campaign of each term.
  void start_afresh() {
    give_up_at_ = core::after(runtime.now(), wait_);
    has_reported_ = false;
  }

  /// The pause before the next campaign, or null if the run must end.
  std::shared_ptr<core::Pause> pause_after(const Error& error) {
    if (!can_pass(error) || stop_.stop_requested() || runtime.now() >= give_up_at_) {
      return nullptr;
    }
    const std::string report =
        fmt::format("the campaign for {} failed, and goes on: {}", core::quoted(name_), error.message());
    return std::make_shared<core::Pause>(runtime.engine().dispatcher(), runtime.engine().journal(), 500ms,
                                         std::exchange(has_reported_, true) ? "" : report);
  }

  /// The result of a run that ends with `error`. It is a success if `stop` has fired, even when the error is not
  /// `cancelled`, since an overloaded client refuses a campaign before it looks at the stop token.
  Result<void> outcome_of(const Error& error) const {
    const bool was_stopped = error.code() == Errc::cancelled || (can_pass(error) && stop_.stop_requested());
    return was_stopped ? Result<void>() : tl::unexpected(error);
  }

 private:
  static bool can_pass(const Error& error) {
    return error.code() == Errc::misconfigured || error.code() == Errc::overloaded;
  }

  std::string name_;
  std::chrono::milliseconds wait_;
  std::stop_token stop_;
  core::Instant give_up_at_;
  bool has_reported_ = false;
};

/// An `async_run`. It is owned by its pending campaign or pause, or else by its own watch on the current term.
class Candidacy : public std::enable_shared_from_this<Candidacy> {
 public:
  Candidacy(Election election, Setbacks setbacks, Callback<Term> on_elected, Callback<Result<void>> on_done)
      : election_(std::move(election)),
        setbacks_(std::move(setbacks)),
        on_elected_(std::move(on_elected)),
        on_done_(std::move(on_done)) {}

  void start() {
    setbacks_.start_afresh();
    campaign();
  }

 private:
  void campaign() {
    election_.async_campaign([self = shared_from_this()](Result<Term> term) { self->on_result(std::move(term)); });
  }

  void on_failure(const Error& error) {
    if (std::shared_ptr<core::Pause> pause = setbacks_.pause_after(error)) {
      setbacks_.runtime.submit(
          std::move(pause), [self = shared_from_this()](const Result<void>& /*paused*/) { self->campaign(); },
          detail::Runtime::Limit::none);
    } else if (on_done_) {
      on_done_(setbacks_.outcome_of(error));
    }
  }

  void on_result(Result<Term> term) {
    if (!term) {
      on_failure(term.error());
      return;
    }
    // The next campaign starts when both the term and this call have ended, so `on_elected` never overlaps itself.
    const std::shared_ptr<Candidacy> again(this, [self = shared_from_this()](Candidacy*) { self->start(); });
    watch_.emplace(term->ended(), [held = again]() mutable { held.reset(); });
    if (on_elected_) {
      on_elected_(std::move(*term));
    }
  }

  Election election_;
  Setbacks setbacks_;
  Callback<Term> on_elected_;
  Callback<Result<void>> on_done_;
  std::optional<std::stop_callback<std::function<void()>>> watch_;
};

}  // namespace

struct __attribute__((visibility("hidden"))) Term::State {
  State(Lease won, const std::stop_token& stop, std::stop_source ender)
      : lease(std::move(won)),
        end(std::move(ender)),
        on_loss(detail::Access::first_to_hear_of_loss(lease), Stop{end}),
        on_stop(stop, Stop{end}) {}

  Lease lease;
  std::stop_source end;
  std::stop_callback<Stop> on_loss;
  std::stop_callback<Stop> on_stop;
};

Term::Term(Lease lease, const std::stop_token& stop, std::stop_source end)
    : state_(std::make_shared<State>(std::move(lease), stop, std::move(end))) {}

Lease detail::Access::lease_of(Term term) { return std::move(term.state_->lease); }

Lease detail::Access::take_lease(Partition& partition) { return std::move(partition.term_.state_->lease); }

Term::Term(Term&& other) noexcept = default;

Term& Term::operator=(Term&& other) noexcept {
  Term taken(std::move(other));
  state_.swap(taken.state_);
  return *this;
}

Term::~Term() {
  if (state_) {
    state_->end.request_stop();
  }
}

std::int64_t Term::fence() const noexcept { return state_->lease.fence().value_or(0); }

const std::string& Term::token() const noexcept { return state_->lease.token(); }

bool Term::valid() const noexcept { return !state_->end.stop_requested() && state_->lease.valid(); }

std::stop_token Term::ended() const noexcept { return state_->end.get_token(); }

std::stop_token Term::lost() const noexcept { return state_->lease.lost(); }

// Both forms of `resign` keep the state alive, since a stop callback may destroy the term.

Result<void> Term::resign() {
  const std::shared_ptr<State> state = state_;
  state->end.request_stop();
  return state->lease.release();
}

void Term::async_resign(Callback<Result<void>> callback) {
  const std::shared_ptr<State> state = state_;
  state->end.request_stop();
  state->lease.async_release(std::move(callback));
}

Election::Election(const Client& client, std::string name, LockOptions options)
    : client_(client), name_(std::move(name)), options_(std::move(options)) {
  options_.wait = options_.wait == 0ms ? forever : options_.wait;
  options_.fenced = true;
  options_.auto_renew = true;
}

Result<Term> Election::campaign() const {
  Result<Lease> lease = client_.acquire(name_, options_);
  while (should_retry(lease)) {
    lease = client_.acquire(name_, options_);
  }
  return begin_term(std::move(lease));
}

void Election::async_campaign(Callback<Result<Term>> callback) const {
  client_.async_acquire(name_, options_, [self = *this, callback = std::move(callback)](Result<Lease> lease) mutable {
    if (self.should_retry(lease)) {
      self.async_campaign(std::move(callback));
    } else if (callback) {
      callback(self.begin_term(std::move(lease)));
    }
  });
}

Result<void> Election::run(Callback<Term&> lead) const {
  Setbacks setbacks(client_, name_, options_);
  for (setbacks.start_afresh();;) {
    if (Result<Term> term = campaign()) {
      if (lead) {
        lead(*term);
      }
      setbacks.start_afresh();
    } else if (const std::shared_ptr<core::Pause> pause = setbacks.pause_after(term.error())) {
      // A pause fails only if the client has closed, and the next campaign then says so.
      static_cast<void>(setbacks.runtime.wait_for(pause, detail::Runtime::Limit::none));
    } else {
      return setbacks.outcome_of(term.error());
    }
  }
}

void Election::async_run(Callback<Term> on_elected, Callback<Result<void>> callback) const {
  std::make_shared<Candidacy>(*this, Setbacks(client_, name_, options_), std::move(on_elected), std::move(callback))
      ->start();
}

// A campaign with no time limit still fails as `unavailable` if the process pauses and the lease expires before it is
// delivered. Such a campaign is repeated.
bool Election::should_retry(const Result<Lease>& lease) const {
  return !lease && lease.error().code() == Errc::unavailable && options_.wait == forever && !options_.outage_wait;
}

Result<Term> Election::begin_term(Result<Lease> lease) const {
  if (!lease) {
    return tl::unexpected(std::move(lease.error()));
  }
  return Term(std::move(*lease), options_.stop, std::stop_source());
}

}  // namespace redlock
