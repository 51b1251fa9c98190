#include "redlock/election.hpp"

#include <fmt/core.h>

#include <functional>
#include <utility>

#include "api/access.hpp"
#include "core/explain.hpp"
#include "core/pause.hpp"
#include "runtime/runtime.hpp"

namespace redlock {
namespace {

using namespace std::chrono_literals;

struct Stop {
  std::stop_source source;

  // A copy, since a stop callback may destroy the term and this with it.
  void operator()() const { std::stop_source(source).request_stop(); }
};

Result<void> outcome_of_run(const Error& error) {
  return error.code() == Errc::cancelled ? Result<void>() : tl::unexpected(error);
}

/// Keeps a candidate in the race through failures that an operator or time can mend.
class Setbacks {
 public:
  Setbacks(std::string name, std::chrono::milliseconds wait) : name_(std::move(name)), wait_(wait) {}

  /// The pause before the next campaign, or null if the run must end.
  std::shared_ptr<core::Pause> pause_after(const Error& error) {
    constexpr auto span = 500ms;
    if ((error.code() != Errc::misconfigured && error.code() != Errc::overloaded) || paused_ + span > wait_) {
      return nullptr;
    }
    const bool is_first = std::exchange(paused_, paused_ + span) == 0ms;
    return std::make_shared<core::Pause>(span, is_first ? fmt::format("the campaign for {} failed, and goes on: {}",
                                                                      core::quoted(name_), error.message())
                                                        : "");
  }

  void on_elected() { paused_ = 0ms; }

 private:
  std::string name_;
  std::chrono::milliseconds wait_;
  std::chrono::milliseconds paused_{};
};

/// An `async_run`. It is owned by its pending campaign or pause, or else by its own watch on the current term.
class Candidacy : public std::enable_shared_from_this<Candidacy> {
 public:
  /// `election` keeps `runtime` alive.
  Candidacy(Election election, detail::Runtime& runtime, Setbacks setbacks, Callback<Term> on_elected,
            Callback<Result<void>> on_done)
      : election_(std::move(election)),
        runtime_(runtime),
        setbacks_(std::move(setbacks)),
        on_elected_(std::move(on_elected)),
        on_done_(std::move(on_done)) {}

  void campaign() {
    election_.async_campaign([self = shared_from_this()](Result<Term> term) { self->on_result(std::move(term)); });
  }

 private:
  void on_failure(const Error& error) {
    if (std::shared_ptr<core::Pause> pause = setbacks_.pause_after(error)) {
      runtime_.submit(
          std::move(pause), [self = shared_from_this()](const Result<void>& /*paused*/) { self->campaign(); },
          detail::Runtime::Limit::none);
    } else if (on_done_) {
      on_done_(outcome_of_run(error));
    }
  }

  void on_result(Result<Term> term) {
    if (!term) {
      on_failure(term.error());
      return;
    }
    setbacks_.on_elected();
    // The next campaign starts when both the term and this call have ended, so `on_elected` never overlaps itself.
    const std::shared_ptr<Candidacy> again(this, [self = shared_from_this()](Candidacy*) { self->campaign(); });
    watch_.emplace(term->ended(), [held = again]() mutable { held.reset(); });
    if (on_elected_) {
      on_elected_(std::move(*term));
    }
  }

  Election election_;
  detail::Runtime& runtime_;
  Setbacks setbacks_;
  Callback<Term> on_elected_;
  Callback<Result<void>> on_done_;
  std::optional<std::stop_callback<std::function<void()>>> watch_;
};

}  // namespace

struct __attribute__((visibility("hidden"))) Term::State {
  State(Lease won, const std::stop_token& stop)
      : lease(std::move(won)), on_loss(lease.lost(), Stop{end}), on_stop(stop, Stop{end}) {}

  Lease lease;
  std::stop_source end;
  std::stop_callback<Stop> on_loss;
  std::stop_callback<Stop> on_stop;
};

Term::Term(Lease lease, const std::stop_token& stop) : state_(std::make_shared<State>(std::move(lease), stop)) {}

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

// Each holds a share of the state, since a stop callback may destroy the term.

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
  for (Setbacks setbacks(name_, options_.wait);;) {
    if (Result<Term> term = campaign()) {
      setbacks.on_elected();
      if (lead) {
        lead(*term);
      }
    } else if (const std::shared_ptr<core::Pause> pause = setbacks.pause_after(term.error())) {
      // A pause fails only if the client has closed, and the next campaign then says so.
      static_cast<void>(detail::Access::runtime_of(client_).wait_for(pause, detail::Runtime::Limit::none));
    } else {
      return outcome_of_run(term.error());
    }
  }
}

void Election::async_run(Callback<Term> on_elected, Callback<Result<void>> callback) const {
  std::make_shared<Candidacy>(*this, detail::Access::runtime_of(client_), Setbacks(name_, options_.wait),
                              std::move(on_elected), std::move(callback))
      ->campaign();
}

// Even a wait with no end fails if the process pauses between the grant and its delivery.
bool Election::should_retry(const Result<Lease>& lease) const {
  return !lease && lease.error().code() == Errc::unavailable && options_.wait == forever;
}

Result<Term> Election::begin_term(Result<Lease> lease) const {
  if (!lease) {
    return tl::unexpected(std::move(lease.error()));
  }
  return Term(std::move(*lease), options_.stop);
}

}  // namespace redlock
