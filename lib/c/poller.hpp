#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>

#include "net/descriptor.hpp"
#include "net/fork.hpp"
#include "redlock/redlock.h"

namespace redlock::c {

/// Collects the tags of the queues that are ready, and keeps a descriptor readable while it has any. It is thread-safe.
class Poller {
  struct Tag {
    std::uint64_t value;
    bool is_ready = false;
  };

 public:
  /// One queue's tag in a poller. It does nothing once the poller has been freed.
  class Entry {
   public:
    Entry(const std::shared_ptr<Poller>& poller, std::uint64_t tag);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    void mark_ready() const;

   private:
    std::weak_ptr<Poller> poller_;
    std::list<Tag>::iterator tag_;
  };

  /// Throws `std::system_error` if descriptors have run out.
  Poller();

  bool is_inherited() const { return fork_detector_.is_in_child(); }
  int descriptor() const { return descriptor_.get(); }
  std::size_t take(std::span<std::uint64_t> tags);

 private:
  void set_ready(std::list<Tag>::iterator tag, bool is_ready);

  const net::ForkDetector fork_detector_;
  const net::Descriptor descriptor_;
  std::mutex mutex_;
  // Each entry has one tag, which moves between these lists. Marking it as ready needs no memory, and so cannot fail.
  std::list<Tag> idle_;
  std::list<Tag> ready_;
};

}  // namespace redlock::c

struct redlock_poller {
  std::shared_ptr<redlock::c::Poller> value = std::make_shared<redlock::c::Poller>();
};
