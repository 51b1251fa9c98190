#include "testing/turns.hpp"

#include <algorithm>
#include <utility>

namespace redlock::testing {

Turns::Lock Turns::lock_when_idle() {
  Lock held = lock();
  changed_.wait(held, [this] { return !running_ && waiting_.empty(); });
  return held;
}

void Turns::leave(Seat& seat) {
  std::erase(seats_, &seat);
  std::erase(waiting_, &seat);
  if (running_ == &seat) {
    running_ = nullptr;
  }
  changed_.notify_all();
}

void Turns::wake(Seat& seat) {
  if (std::ranges::count(seats_, &seat) > 0 && std::ranges::count(waiting_, &seat) == 0) {
    waiting_.push_back(&seat);
    changed_.notify_all();
  }
}

void Turns::post(Seat& seat, Letter letter) {
  seat.mail.push_back(std::move(letter));
  wake(seat);
}

void Turns::wait_for_turn(Lock& lock, Seat& seat, protocol::Instant deadline) {
  seat.deadline = deadline;
  if (deadline <= now()) {
    wake(seat);
  }
  if (running_ == &seat) {
    running_ = nullptr;
    changed_.notify_all();
  }
  changed_.wait(lock, [&] { return !running_ && !waiting_.empty() && waiting_.front() == &seat; });
  waiting_.pop_front();
  running_ = &seat;
  ++taken_;
}

protocol::Instant Turns::next_deadline() const {
  protocol::Instant next = protocol::never;
  for (const Seat* const seat : seats_) {
    next = std::min(next, seat->deadline);
  }
  return next;
}

void Turns::move_clock(protocol::Instant to) {
  now_ = std::max(now(), to);
  for (Seat* const seat : seats_) {
    if (seat->deadline <= now()) {
      wake(*seat);
    }
  }
}

}  // namespace redlock::testing
