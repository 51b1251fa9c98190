#include "protocol/scheduler.hpp"

#include <algorithm>

namespace redlock::protocol {

void Scheduler::retire(Machine& machine) {
  wake_at(machine, never);
  watchers_.erase(machine.id());
  machine.leave_round();
  machine.retired_ = true;
  const auto entry = machines_.find(machine.id());
  retired_.push_back(std::move(entry->second));
  machines_.erase(entry);
}

void Scheduler::wake_at(Machine& machine, Instant at) {
  if (at == machine.wake_at_) {
    return;
  }
  if (machine.wake_at_ != never) {
    timers_.erase(machine.timer_);
  }
  machine.wake_at_ = at;
  if (at != never) {
    machine.timer_ = timers_.emplace(at, &machine);
  }
}

void Scheduler::nudge_timers(Instant now) {
  while (next_timer() <= now) {
    Machine& machine = *timers_.begin()->second;
    wake_at(machine, never);
    nudge(machine);
  }
}

void Scheduler::nudge_watchers() {
  for (const Id id : std::exchange(watchers_, {})) {
    nudge(*machines_.at(id));
  }
}

void Scheduler::close_all() {
  std::vector<Machine*> all;
  all.reserve(machines_.size());
  for (const auto& [id, machine] : machines_) {
    all.push_back(machine.get());
  }
  std::ranges::sort(all, {}, &Machine::id);
  for (Machine* machine : all) {
    machine->close();
  }
}

void Scheduler::run() {
  while (!due_.empty()) {
    Machine& machine = *due_.front();
    due_.pop_front();
    if (!machine.retired_) {
      machine.advance();
    }
  }
  retired_.clear();
}

}  // namespace redlock::protocol
