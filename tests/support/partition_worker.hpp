#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>

#include "redlock/partitions.hpp"
#include "support/outcome.hpp"

namespace redlock::support {

/// Runs `Partitions` as a service does: it keeps each partition until `ended()` fires.
class PartitionWorker {
 public:
  PartitionWorker(const Client& client, const std::string& name, int count, LockOptions options = {}) {
    options.stop = stop_.get_token();
    Partitions(client, name, count, options)
        .async_run([kept = kept_](Partition partition) { kept->add(kept, std::move(partition)); }, outcome.callback());
  }

  PartitionWorker(const PartitionWorker&) = delete;
  PartitionWorker& operator=(const PartitionWorker&) = delete;

  ~PartitionWorker() {
    stop();
    drain_slowly(false);
  }

  Outcome<void> outcome;

  void stop() { stop_.request_stop(); }

  /// While this is set, partitions that have ended are kept too.
  void drain_slowly(bool is_slow) {
    kept_->change([&] { kept_->is_slow = is_slow; });
  }

  /// The fence of each valid partition, by its index.
  std::map<int, std::int64_t> fences() const {
    const std::scoped_lock lock(kept_->mutex);
    std::map<int, std::int64_t> valid;
    for (const Entry& entry : kept_->entries) {
      if (entry.partition.valid()) {
        valid.emplace(entry.partition.index(), entry.partition.fence());
      }
    }
    return valid;
  }

  std::size_t size() const { return fences().size(); }

  /// How many partitions it has been given in all.
  int gains() const {
    const std::scoped_lock lock(kept_->mutex);
    return kept_->gains;
  }

 private:
  using OnEnd = std::stop_callback<std::function<void()>>;

  struct Entry {
    Partition partition;
    std::shared_ptr<OnEnd> on_end;
  };

  struct Kept {
    void add(const std::shared_ptr<Kept>& self, Partition partition) {
      auto on_end = std::make_shared<OnEnd>(partition.ended(), [self] { std::shared_ptr(self)->change([] {}); });
      change([&] {
        entries.push_back({std::move(partition), std::move(on_end)});
        ++gains;
      });
    }

    // What has ended is destroyed outside the mutex, since that waits for a stop callback on another thread.
    void change(const std::function<void()>& how) {
      std::list<Entry> ended;
      const std::scoped_lock lock(mutex);
      how();
      for (auto next = entries.begin(); next != entries.end();) {
        if (const auto each = next++; !is_slow && each->partition.ended().stop_requested()) {
          ended.splice(ended.end(), entries, each);
        }
      }
    }

    std::mutex mutex;
    std::list<Entry> entries;
    bool is_slow = false;
    int gains = 0;
  };

  std::stop_source stop_;
  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
};

}  // namespace redlock::support
