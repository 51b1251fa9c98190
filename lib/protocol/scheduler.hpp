#pragma once

#include <deque>
#include <memory>
#include <memory_resource>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "protocol/machine.hpp"

namespace redlock::protocol {

/// Owns the machines, and decides when each advances. None advances inside another, so no chain of wake-ups can
/// grow the stack.
class Scheduler {
 public:
  /// The machine first advances in the next `run`.
  template <class M, class... Args>
  M& start(Context& context, Id id, Args&&... args) {
    Machine& machine = *(machines_[id] = std::make_unique<M>(context, id, std::forward<Args>(args)...));
    nudge(machine);
    return static_cast<M&>(machine);
  }

  template <class M>
  M* find(Id id) const {
    const auto found = machines_.find(id);
    return found == machines_.end() ? nullptr : dynamic_cast<M*>(found->second.get());
  }

  /// The machine advances no more, and its id is free at once. It is destroyed at the end of the next `run`.
  void retire(Machine& machine);

  /// An id for a machine that no call started.
  Id internal_id() { return ++last_internal_id_; }
  std::size_t size() const { return machines_.size(); }

  void nudge(Machine& machine) { due_.push_back(&machine); }

  /// Sets the machine's one timer. `never` clears it.
  void wake_at(Machine& machine, Instant at);
  Instant next_timer() const { return timers_.empty() ? never : timers_.begin()->first; }
  void nudge_timers(Instant now);

  /// Advances the machine once, at the next change in the nodes.
  void watch_nodes(const Machine& machine) { watchers_.insert(machine.id()); }
  void nudge_watchers();

  void close_all();
  void run();

 private:
  /// Every call makes and drops several entries, in bursts that are too large for malloc's fast path.
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<Id, std::unique_ptr<Machine>> machines_{&pool_};
  std::vector<std::unique_ptr<Machine>> retired_;
  std::deque<Machine*> due_;
  Timers timers_{&pool_};
  std::set<Id> watchers_;
  Id last_internal_id_ = Id{1} << 63;
};

}  // namespace redlock::protocol
