#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace redlock {

/// Any callable that takes `Args`. Unlike `std::function`, it may be move-only. One that captures only up to three
/// pointers or numbers needs no allocation.
template <class... Args>
class Callback {
 public:
  Callback() = default;

  template <class Function>
    requires(!std::is_same_v<Function, Callback> && std::is_invocable_v<Function&, Args...>)
  Callback(Function function) : methods_(&Holder<Function>::methods) {
    if constexpr (Holder<Function>::is_small) {
      ::new (storage_.data()) Function(std::move(function));
    } else {
      ::new (storage_.data()) Function*(new Function(std::move(function)));
    }
  }

  Callback(Callback&& other) noexcept : methods_(std::exchange(other.methods_, nullptr)), storage_(other.storage_) {}

  Callback& operator=(Callback&& other) noexcept {
    Callback taken(std::move(other));
    std::swap(methods_, taken.methods_);
    std::swap(storage_, taken.storage_);
    return *this;
  }

  ~Callback() {
    if (methods_ != nullptr) {
      methods_->destroy(storage_);
    }
  }

  explicit operator bool() const noexcept { return methods_ != nullptr; }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the arguments are moved on.
  void operator()(Args... args) { methods_->call(storage_, std::forward<Args>(args)...); }

 private:
  /// Holds a small function or a pointer to a large one. Either is moved by copying its bytes.
  using Storage = std::array<std::byte, 3 * sizeof(void*)>;

  struct Methods {
    void (*call)(Storage&, Args&&...);
    void (*destroy)(Storage&);
  };

  template <class Function>
  struct Holder {
    static constexpr bool is_small = std::is_trivially_copyable_v<Function> && sizeof(Function) <= sizeof(Storage) &&
                                     alignof(Function) <= alignof(void*);

    static Function* find(Storage& storage) {
      if constexpr (is_small) {
        return std::launder(reinterpret_cast<Function*>(storage.data()));
      } else {
        return *std::launder(reinterpret_cast<Function**>(storage.data()));
      }
    }

    static void call(Storage& storage, Args&&... args) { (*find(storage))(std::forward<Args>(args)...); }

    static void destroy([[maybe_unused]] Storage& storage) {
      if constexpr (!is_small) {
        delete find(storage);
      }
    }

    static constexpr Methods methods{call, destroy};
  };

  const Methods* methods_ = nullptr;
  alignas(void*) Storage storage_{};
};

}  // namespace redlock
