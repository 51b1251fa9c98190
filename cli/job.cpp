#include "job.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "output.hpp"

namespace redlock::cli {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace

Job::Job(std::vector<std::string> command, std::vector<std::string> environment, const std::function<void()>& prepare) {
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  // The command's orphans become children of redlock, so that it can wait for them too.
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  std::array<int, 2> errors{};
  checked(pipe2(errors.data(), O_CLOEXEC), "pipe");
  leader_ = checked(fork(), "fork");
  if (leader_ == 0) {
    setpgid(0, 0);
    // The kernel kills the command when redlock dies, even if the dead man's switch was killed too.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prepare();
    execvpe(arguments.front(), arguments.data(), variables.data());
    const int error = errno;
    _exit(write(errors[1], &error, sizeof error) > 0 && error == ENOENT ? status::not_found : status::cannot_execute);
  }
  close(errors[1]);
  checked(static_cast<int>(read(errors[0], &start_error_, sizeof start_error_)), "read");
  close(errors[0]);
}

void Job::signal(int number) const {
  // A command that has moved to another process group would miss the signal to this one.
  if (!exit_status_ && getpgid(leader_) != leader_) {
    kill(leader_, number);
  }
  kill(-leader_, number);
}

std::optional<int> Job::reap() {
  std::optional<int> stopped_by;
  int state = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &state, WNOHANG | WUNTRACED)) > 0;) {
    if (WIFSTOPPED(state)) {
      stopped_by = getpgid(pid) == leader_ ? WSTOPSIG(state) : stopped_by;
    } else if (pid == leader_) {
      exit_status_ = WIFEXITED(state) ? WEXITSTATUS(state) : status::killed_by(WTERMSIG(state));
    }
  }
  return stopped_by;
}

bool Job::running() const {
  siginfo_t unused{};
  return !exit_status_ || waitid(P_PGID, static_cast<id_t>(leader_), &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace redlock::cli
