#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace redlock::support {

/// A child process. It is killed when this object is destroyed, or when the thread that started it ends.
class Process {
 public:
  struct Setup {
    std::vector<std::string> environment{};  ///< "NAME=value", added to this process's.
    std::string output_file{};               ///< Takes its output and errors. Empty means this process's streams.
  };

  explicit Process(const std::vector<std::string>& command) : Process(command, Setup{}) {}
  Process(const std::vector<std::string>& command, const Setup& setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);

  /// Returns once it has really stopped.
  void freeze();
  void thaw();

  /// Its exit status, or 128 plus the signal that ended it.
  int wait();

 private:
  void reap(int flags);

  pid_t pid_ = -1;
  std::optional<int> status_;
};

struct Finished {
  int status = 0;
  std::string output;  ///< With its errors.
};

/// Runs a command to its end.
Finished run(const std::vector<std::string>& command, const std::vector<std::string>& environment = {});

}  // namespace redlock::support
