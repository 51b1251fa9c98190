#include "calls/scheduler.hpp"

#include "base/prefetch.hpp"

namespace redlock::core {

Scheduler::~Scheduler() {
  while (!running_.empty()) {
    retire(running_.front());
  }
}

void Scheduler::add(std::shared_ptr<Machine> machine) {
  REDLOCK_ASSERT(!machine->is_running());
  Machine& added = *machine;
  added.self_ = std::move(machine);
  running_.push_back(added);
  ++size_;
}

void Scheduler::start(std::shared_ptr<Machine> machine) {
  Machine& started = *machine;
  add(std::move(machine));
  wake(started);
  started.begin();
}

void Scheduler::retire(Machine& machine) {
  REDLOCK_ASSERT(machine.is_running());
  wake_at(machine, never);
  machine.on_retired();
  machine.Listed<Running>::unlink();
  retired_.push_back(std::move(machine.self_));
  --size_;
}

std::vector<std::shared_ptr<Machine>> Scheduler::all() const {
  std::vector<std::shared_ptr<Machine>> machines;
  running_.for_each([&](const Machine& machine) { machines.push_back(machine.self_); });
  REDLOCK_ASSERT(machines.size() == size_);
  return machines;
}

void Scheduler::wake_at(Machine& machine, Instant at) {
  // A timer that is due already would make the loop spin.
  REDLOCK_ASSERT(at > clock_.now());
  if (machine.has_timer_) {
    if (machine.timer_->first == at) {
      return;
    }
    machine.Listed<Timed>::unlink();
    if (machine.timer_->second.empty()) {
      timers_.erase(machine.timer_);
    }
  }
  machine.has_timer_ = at != never;
  if (machine.has_timer_) {
    machine.timer_ = timers_.try_emplace(at).first;
    machine.timer_->second.push_back(machine);
  }
}

void Scheduler::wake_when_nodes_change(WaitingPlace& place) {
  place.waits_for_room = false;
  waiting_for_nodes_.push_back(place);
}

void Scheduler::on_nodes_changed() {
  while (!waiting_for_nodes_.empty()) {
    wake(waiting_for_nodes_.pop_front().machine);
  }
}

void Scheduler::run() {
  while (next_timer() <= clock_.now()) {
    Machine& machine = timers_.begin()->second.front();
    wake_at(machine, never);
    wake(machine);
  }
  // A machine that advances may add to the vector.
  for (std::size_t next = 0; next < due_.size(); ++next) {
    Machine& machine = *due_[next];
    prefetch_next_call(due_, next);
    machine.is_due_ = false;
    if (machine.is_running()) {
      machine.advance();
    }
  }
  due_.clear();
  retired_.clear();
}

}  // namespace redlock::core
