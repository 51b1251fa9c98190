#include "runtime/loan.hpp"

#include "base/assert.hpp"
#include "leases/lease_state.hpp"

namespace redlock::detail {

void Loan::forget_recalls() {
  const std::scoped_lock lock(mutex_);
  is_recalled_ = false;
}

bool Loan::offer(core::Idle idle) {
  std::unique_lock lock(mutex_);
  if (is_recalled_) {
    return false;
  }
  state_ = State::offered;
  end_ = idle.until;
  lease_ = idle.lease;
  was_borrowed_ = false;
  const auto is_closed = [this] { return state_ == State::closed; };
  if (!closed_.wait_for(lock, end_ - transport_.now(), is_closed) && state_ == State::borrowed) {
    is_recalled_ = true;
    transport_.interrupt();
    closed_.wait(lock, is_closed);
  }
  state_ = State::closed;
  // A borrower may have used up an interrupt that was meant for this thread.
  transport_.interrupt();
  return was_borrowed_;
}

void Loan::recall() {
  const std::scoped_lock lock(mutex_);
  is_recalled_ = true;
  if (state_ == State::offered) {
    state_ = State::closed;
    closed_.notify_one();
  }
}

bool Loan::borrow() {
  const std::scoped_lock lock(mutex_);
  if (state_ != State::offered || (lease_ != nullptr && !lease_->is_released())) {
    return false;
  }
  state_ = State::borrowed;
  was_borrowed_ = true;
  return true;
}

bool Loan::is_recalled() const {
  const std::scoped_lock lock(mutex_);
  return is_recalled_;
}

void Loan::give_back(std::optional<core::Idle> idle) {
  const std::scoped_lock lock(mutex_);
  REDLOCK_ASSERT(state_ == State::borrowed);
  if (idle && idle->until >= end_ && !is_recalled_) {
    state_ = State::offered;
    lease_ = idle->lease;
  } else {
    state_ = State::closed;
    closed_.notify_one();
  }
}

}  // namespace redlock::detail
