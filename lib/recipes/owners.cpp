#include "recipes/owners.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace redlock::detail {

BasicMutex::Owners::Nesting BasicMutex::Owners::nest(const BasicMutex& mutex, Mode mode) {
  const std::scoped_lock lock(mutex_);
  Owner* const owner = mode == Mode::exclusive ? nullptr : find_this_thread(mutex.name_);
  if (!owner || owner->mode != mode) {
    return Nesting::not_possible;
  }
  if (!owner->lease.valid()) {
    return Nesting::lease_lost;
  }
  owner->locked_through.push_back(&mutex);
  return Nesting::nested;
}

bool BasicMutex::Owners::includes_this_thread(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return find_this_thread(name) != nullptr;
}

BasicMutex::Owners::Entry BasicMutex::Owners::enter(const BasicMutex& mutex, Mode mode, Lease& lease,
                                                    std::chrono::milliseconds wait) {
  const auto wake = [this] {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  };
  const std::stop_token& stop = mutex.options_.stop;
  const std::stop_callback on_stop(stop, wake);
  const std::stop_callback on_loss(lease.lost(), wake);

  std::unique_lock lock(mutex_);
  if (find_this_thread(mutex.name_)) {
    return Entry::blocked;
  }
  changed_.wait_for(lock, std::min<std::chrono::milliseconds>(wait, std::chrono::years(100)),
                    [&] { return admits(mutex.name_, mode) || !lease.valid() || stop.stop_requested(); });
  if (!lease.valid()) {
    return Entry::lease_lost;
  }
  if (!admits(mutex.name_, mode)) {
    return stop.stop_requested() ? Entry::cancelled : Entry::blocked;
  }
  by_name_[mutex.name_].push_back(
      {.thread = gettid(), .mode = mode, .lease = std::move(lease), .locked_through = {&mutex}});
  return Entry::entered;
}

std::optional<Lease> BasicMutex::Owners::leave(const BasicMutex& mutex, Mode mode) {
  const std::scoped_lock lock(mutex_);
  Owner* const owner = find_this_thread(mutex.name_);
  if (!owner || owner->mode != mode) {
    return std::nullopt;
  }
  if (const auto entry = std::ranges::find(owner->locked_through, &mutex); entry != owner->locked_through.end()) {
    owner->locked_through.erase(entry);
  }
  if (!owner->locked_through.empty()) {
    return std::nullopt;
  }
  Lease lease = std::move(owner->lease);
  drop_finished(mutex.name_);
  return lease;
}

std::vector<Lease> BasicMutex::Owners::evict(const BasicMutex& mutex) {
  std::vector<Lease> leases;
  const std::scoped_lock lock(mutex_);
  if (const auto owners = by_name_.find(mutex.name_); owners != by_name_.end()) {
    for (Owner& owner : owners->second) {
      std::erase(owner.locked_through, &mutex);
      if (owner.locked_through.empty()) {
        leases.push_back(std::move(owner.lease));
      }
    }
    drop_finished(mutex.name_);
  }
  return leases;
}

Lease* BasicMutex::Owners::lease(const BasicMutex& mutex) {
  const std::scoped_lock lock(mutex_);
  Owner* const owner = find_this_thread(mutex.name_);
  return owner && std::ranges::count(owner->locked_through, &mutex) > 0 ? &owner->lease : nullptr;
}

BasicMutex::Owners::Owner* BasicMutex::Owners::find_this_thread(const std::string& name) {
  const auto owners = by_name_.find(name);
  if (owners == by_name_.end()) {
    return nullptr;
  }
  const auto owner = std::ranges::find(owners->second, gettid(), &Owner::thread);
  return owner == owners->second.end() ? nullptr : &*owner;
}

bool BasicMutex::Owners::admits(const std::string& name, Mode mode) const {
  const auto owners = by_name_.find(name);
  return owners == by_name_.end() || (mode == Mode::shared && owners->second.front().mode == Mode::shared);
}

void BasicMutex::Owners::drop_finished(const std::string& name) {
  std::list<Owner>& owners = by_name_.at(name);
  owners.remove_if([](const Owner& owner) { return owner.locked_through.empty(); });
  if (owners.empty()) {
    by_name_.erase(name);
    changed_.notify_all();
  }
}

}  // namespace redlock::detail
