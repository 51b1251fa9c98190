#pragma once

#include "base/assert.hpp"

namespace redlock::core {

/// The base class that lets an object be in one `List` with this tag.
template <class Tag>
class Listed {
 public:
  Listed() = default;  // NOLINT(bugprone-crtp-constructor-accessibility): the tag need not be the derived class.
  Listed(const Listed&) = delete;
  Listed& operator=(const Listed&) = delete;
  ~Listed() { unlink(); }

  /// Does nothing if the object is in no list.
  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  template <class, class>
  friend class List;

  Listed* previous_ = this;
  Listed* next_ = this;
};

/// A queue that links the objects themselves, so it allocates nothing and any of them can leave at no cost.
template <class T, class Tag>
class List {
 public:
  bool empty() const { return head_.next_ == &head_; }

  T& front() const {
    REDLOCK_ASSERT(!empty());
    return static_cast<T&>(*head_.next_);
  }

  T& back() const {
    REDLOCK_ASSERT(!empty());
    return static_cast<T&>(*head_.previous_);
  }

  /// Null after the last.
  T* after(const Listed<Tag>& item) const { return item.next_ == &head_ ? nullptr : static_cast<T*>(item.next_); }

  T& pop_front() {
    T& first = front();
    head_.next_->unlink();
    return first;
  }

  /// Takes the object out of any other list with this tag.
  void push_back(Listed<Tag>& item) {
    item.unlink();
    item.previous_ = head_.previous_;
    item.next_ = &head_;
    head_.previous_ = head_.previous_->next_ = &item;
  }

  /// `visit` must not change the list.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Listed<Tag>* item = head_.next_; item != &head_; item = item->next_) {
      visit(static_cast<T&>(*item));
    }
  }

 private:
  Listed<Tag> head_;
};

}  // namespace redlock::core
