#pragma once

#include <sys/types.h>

namespace redlock::cli {

/// The controlling terminal. If redlock has none, every question returns false and the other calls do nothing.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  bool belongs_to(pid_t group) const;
  bool is_ours() const;

  /// Whether redlock is a foreground job by itself. In a pipeline or a script, others need the terminal too.
  bool is_ours_alone() const;

  /// Makes `group` the foreground group. It is safe to call between fork and exec.
  void give_to(pid_t group) const;

  /// Takes the terminal back if `group` has it, and returns whether it did.
  bool take_from(pid_t group) const;

 private:
  int fd_;
};

}  // namespace redlock::cli
