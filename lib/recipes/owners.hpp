#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "redlock/mutex.hpp"

namespace redlock::detail {

/// Which threads of one client have locked which names through a mutex.
///
/// A thread wins its lease first and enters here second, so the nodes' queue alone decides the order. It has to wait
/// here only for an owner that has lost its lease and is still at work.
class __attribute__((visibility("hidden"))) BasicMutex::Owners {
 public:
  enum class Entry { entered, lease_lost, cancelled, blocked };
  enum class Nesting { nested, lease_lost, not_possible };

  /// Locks once more, if this thread owns the name in a mode that allows it, and its lease is still valid.
  Nesting nest(const BasicMutex& mutex, Mode mode);

  bool includes_this_thread(const std::string& name);

  /// Makes this thread an owner, and only then takes `lease`.
  Entry enter(const BasicMutex& mutex, Mode mode, Lease& lease, std::chrono::milliseconds wait);

  // These two return the leases that nobody needs any more, to be released under no lock.

  /// Undoes one of this thread's locks through `mutex`.
  std::optional<Lease> leave(const BasicMutex& mutex, Mode mode);

  /// Undoes every thread's locks through `mutex`.
  std::vector<Lease> evict(const BasicMutex& mutex);

  Lease* lease(const BasicMutex& mutex);

 private:
  struct Owner {
    pid_t thread;  ///< Unlike a `std::thread::id`, it does not pass straight to the next thread that starts.
    Mode mode;
    Lease lease;
    std::vector<const BasicMutex*> locked_through;  ///< One entry for each unlock that is due.
  };

  Owner* find_this_thread(const std::string& name);
  bool admits(const std::string& name, Mode mode) const;
  void drop_finished(const std::string& name);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<std::string, std::list<Owner>> by_name_;
};

}  // namespace redlock::detail
