#include "c/poller.hpp"

#include <sys/eventfd.h>

#include <utility>

#include "c/boundary.hpp"

namespace redlock::c {

Poller::Entry::Entry(const std::shared_ptr<Poller>& poller, std::uint64_t tag) : poller_(poller) {
  const std::scoped_lock lock(poller->mutex_);
  tag_ = poller->idle_.insert(poller->idle_.end(), {tag});
}

Poller::Entry::~Entry() {
  if (const auto poller = poller_.lock()) {
    const std::scoped_lock lock(poller->mutex_);
    poller->set_ready(tag_, false);
    poller->idle_.erase(tag_);
  }
}

void Poller::Entry::mark_ready() const {
  if (const auto poller = poller_.lock()) {
    const std::scoped_lock lock(poller->mutex_);
    poller->set_ready(tag_, true);
  }
}

Poller::Poller() : descriptor_(net::Descriptor::checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {}

std::size_t Poller::take(std::span<std::uint64_t> tags) {
  const std::scoped_lock lock(mutex_);
  std::size_t count = 0;
  while (count < tags.size() && !ready_.empty()) {
    tags[count++] = ready_.front().value;
    set_ready(ready_.begin(), false);
  }
  return count;
}

// The caller holds the mutex.
void Poller::set_ready(std::list<Tag>::iterator tag, bool is_ready) {
  if (std::exchange(tag->is_ready, is_ready) == is_ready) {
    return;
  }
  if (is_ready) {
    ready_.splice(ready_.end(), idle_, tag);
    if (ready_.size() == 1) {
      eventfd_write(descriptor(), 1);
    }
  } else {
    idle_.splice(idle_.end(), ready_, tag);
    if (eventfd_t ignored = 0; ready_.empty()) {
      eventfd_read(descriptor(), &ignored);
    }
  }
}

}  // namespace redlock::c

using namespace redlock::c;

redlock_error* redlock_poller_new(redlock_poller** poller) {
  return writing(poller, [] { return new redlock_poller; });
}

// A forked child leaks an inherited poller, since a thread of the parent may have been changing it during the fork.
void redlock_poller_free(redlock_poller* poller) {
  if (poller && !poller->value->is_inherited()) {
    delete poller;
  }
}

int redlock_poller_fd(const redlock_poller* poller) { return poller ? poller->value->descriptor() : -1; }

size_t redlock_poller_take(redlock_poller* poller, uint64_t* tags, size_t capacity) {
  return poller && tags && !poller->value->is_inherited() ? poller->value->take({tags, capacity}) : 0;
}
