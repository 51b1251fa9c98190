#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "base/prefetch.hpp"

namespace redlock::core {

/// Keeps used objects, and the memory that they own, for the next use. An object is kept only if whoever gives it back
/// is its last owner, so nobody can still point to one that is used again.
template <class T>
class Pool {
 public:
  explicit Pool(std::size_t limit) : limit_(limit) {}

  std::shared_ptr<T> take() {
    if (unused_.empty()) {
      return std::make_shared<T>();
    }
    std::shared_ptr<T> object = std::move(unused_.back());
    unused_.pop_back();
    if (!unused_.empty()) {
      prefetch(unused_.back().get(), sizeof(T));
    }
    return object;
  }

  void give_back(std::shared_ptr<T> object) {
    if (object.use_count() == 1 && unused_.size() < limit_) {
      object->clear();
      unused_.push_back(std::move(object));
    }
  }

 private:
  std::size_t limit_;
  std::vector<std::shared_ptr<T>> unused_;
};

}  // namespace redlock::core
