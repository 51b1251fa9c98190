#pragma once

#include <memory>
#include <utility>

namespace redlock::core {

/// An empty value to refer to. It is never destroyed, since the I/O thread may still run while the program exits.
template <class T>
const T& nothing() {
  static const T* const empty = new T();
  return *empty;
}

/// A string or a vector that most leases leave empty. Until it has content, it takes the room of one pointer.
template <class T>
class MostlyEmpty {
 public:
  MostlyEmpty() = default;
  MostlyEmpty(T value) : value_(value.empty() ? nullptr : std::make_unique<T>(std::move(value))) {}
  MostlyEmpty(const MostlyEmpty& other) : MostlyEmpty(*other) {}
  MostlyEmpty(MostlyEmpty&& other) noexcept = default;
  ~MostlyEmpty() = default;

  MostlyEmpty& operator=(MostlyEmpty other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  bool empty() const { return value_ == nullptr; }

  const T& operator*() const { return value_ ? *value_ : nothing<T>(); }

  const T* operator->() const { return &**this; }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace redlock::core
