#pragma once

namespace redlock::core {

/// Something that comes out of the core and calls the user's code, so the core never runs it. Whoever takes it calls
/// one of the two methods, on a thread where that code may run.
class Task {
 public:
  virtual void run() = 0;

  /// Destroys the user's code without calling it.
  virtual void drop() {}

  /// Whether it counts against the limit on pending calls until it has been run or dropped.
  bool is_counted = false;

 protected:
  ~Task() = default;
};

}  // namespace redlock::core
