#include "terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace redlock::cli {

Terminal::Terminal() : fd_(open("/dev/tty", O_RDWR | O_CLOEXEC)) {}

Terminal::~Terminal() { close(fd_); }

bool Terminal::belongs_to(pid_t group) const { return tcgetpgrp(fd_) == group; }

bool Terminal::is_ours() const { return belongs_to(getpgrp()); }

bool Terminal::is_ours_alone() const { return belongs_to(getpid()) && isatty(STDOUT_FILENO) == 1; }

void Terminal::give_to(pid_t group) const { tcsetpgrp(fd_, group); }

bool Terminal::take_from(pid_t group) const {
  const bool had_it = belongs_to(group);
  if (had_it) {
    give_to(getpgrp());
  }
  return had_it;
}

}  // namespace redlock::cli
