#include "redlock/mutex.hpp"

#include <algorithm>
#include <system_error>
#include <tuple>
#include <utility>

#include "api/access.hpp"
#include "base/text.hpp"
#include "calls/explain.hpp"
#include "recipes/owners.hpp"
#include "runtime/runtime.hpp"

namespace redlock::detail {
namespace {

using namespace std::chrono_literals;
using core::Millis;

[[noreturn]] void raise(const Error& error) { throw std::system_error(error.code(), error.message()); }

Millis time_left(core::Instant deadline, core::Instant now) {
  return deadline == core::never ? forever : std::max(std::chrono::ceil<Millis>(deadline - now), 0ms);
}

Error still_owned(const std::string& name) {
  return {Errc::busy, "a thread of this process has lost the lock " + core::quoted(name) +
                          ", and has not unlocked it yet. Try again, and let owners watch lease()->lost()."};
}

Error lost_while_locked(const std::string& name) {
  return {Errc::lost, "this thread has locked " + core::quoted(name) +
                          ", but its lease is no longer held. Undo each of its locks, and then lock it again."};
}

}  // namespace

BasicMutex::BasicMutex(const Client& client, std::string name, LockOptions options, Mode mode)
    : client_(client),
      name_(std::move(name)),
      options_(std::move(options)),
      mode_(mode),
      owners_(Access::runtime_of(client).is_forked() ? nullptr
                                                     : &Access::runtime_of(client).shared_by_mutexes<Owners>()) {}

BasicMutex::~BasicMutex() {
  if (Owners* const all = owners()) {
    all->evict(*this);
  }
}

// After a fork the owners are not touched, since a thread that is gone may have held their lock.
BasicMutex::Owners* BasicMutex::owners() const noexcept {
  return Access::runtime_of(client_).is_forked() ? nullptr : owners_;
}

Lease* BasicMutex::lease() const noexcept {
  Owners* const all = owners();
  return all ? all->lease(*this) : nullptr;
}

void BasicMutex::take(Mode mode) {
  if (const Result<void> entered = enter(mode, options_.wait == 0ms ? forever : options_.wait); !entered) {
    raise(entered.error());
  }
}

bool BasicMutex::try_take(Mode mode, Span wait) {
  const bool endless = wait > std::chrono::years(100);
  const Result<void> entered = enter(mode, endless ? forever : std::chrono::ceil<Millis>(std::max(Span(), wait)));
  if (!entered && entered.error().code() != Errc::busy) {
    raise(entered.error());
  }
  return entered.has_value();
}

void BasicMutex::give_up(Mode mode) noexcept {
  Owners* const all = owners();
  // Use no member after `leave`: from then on another thread may lock, unlock and destroy this object.
  if (std::optional<Lease> held = all ? all->leave(*this, mode) : std::nullopt) {
    // Keys that cannot be deleted expire, and the client's hooks hear of it.
    std::ignore = held->release();
  }
}

Result<void> BasicMutex::enter(Mode mode, Millis wait) {
  Owners* const all = owners();
  const Owners::Nesting nesting = all ? all->nest(*this, mode) : Owners::Nesting::not_possible;
  if (nesting == Owners::Nesting::nested) {
    return {};
  }
  // A nested lock fails once the outer lease is lost. Taking a new lease would hide from the outer work that the lock
  // was not held throughout, and `busy` would invite retries that cannot succeed.
  if (nesting == Owners::Nesting::lease_lost) {
    return tl::unexpected(lost_while_locked(name_));
  }
  if (all && wait == forever && all->includes_this_thread(name_)) {
    throw std::system_error(
        std::make_error_code(std::errc::resource_deadlock_would_occur),
        "this thread has locked " + core::quoted(name_) + " already. Unlock it first, or use a RecursiveMutex");
  }
  const Runtime& runtime = Access::runtime_of(client_);
  const core::Instant deadline = core::after(runtime.now(), std::max(wait, 0ms));
  LockOptions options = options_;
  options.fenced = options.fenced && mode != Mode::shared;
  // A lease can run out before its thread gets to use it. That is no reason to fail while there is time left.
  for (options.wait = wait;; options.wait = time_left(deadline, runtime.now())) {
    Result<Lease> won = mode == Mode::shared ? client_.acquire_shared(name_, options) : client_.acquire(name_, options);
    const Millis left = time_left(deadline, runtime.now());
    if (!won) {
      if (won.error().code() != Errc::unavailable || left == 0ms || options.outage_wait) {
        return tl::unexpected(won.error());
      }
      continue;
    }
    const Owners::Entry entry = owners_->enter(*this, mode, *won, left);
    if (entry == Owners::Entry::entered) {
      return {};
    }
    if (entry != Owners::Entry::lease_lost || left == 0ms) {
      return tl::unexpected(entry == Owners::Entry::cancelled ? core::call_cancelled() : still_owned(name_));
    }
  }
}

}  // namespace redlock::detail
