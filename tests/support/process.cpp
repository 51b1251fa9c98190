#include "support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "support/temp_dir.hpp"

namespace redlock::support {

Process::Process(const std::vector<std::string>& command, const Setup& setup) {
  std::vector<std::string> words{"env"};
  words.insert(words.end(), setup.environment.begin(), setup.environment.end());
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);

  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) {
    throw std::system_error(errno, std::generic_category(), "fork");
  }
  if (pid_ > 0) {
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!setup.output_file.empty()) {
    const int output = open(setup.output_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
  }
  if (getppid() == parent) {
    execv("/usr/bin/env", arguments.data());
  }
  _exit(127);
}

Process::~Process() {
  signal(SIGKILL);
  reap(0);
}

bool Process::running() {
  reap(WNOHANG);
  return !status_;
}

void Process::signal(int number) {
  if (running()) {
    kill(pid_, number);
  }
}

void Process::freeze() {
  signal(SIGSTOP);
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid_), &info, WSTOPPED | WEXITED | WNOWAIT);
}

void Process::thaw() { signal(SIGCONT); }

int Process::wait() {
  reap(0);
  return status_.value_or(-1);
}

void Process::reap(int flags) {
  while (!status_) {
    int status = 0;
    const pid_t ended = waitpid(pid_, &status, flags);
    if (ended == pid_) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    } else if (ended == 0 || errno != EINTR) {
      return;
    }
  }
}

Finished run(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  const TempDir dir;
  const int status = Process(command, {.environment = environment, .output_file = dir.path() + "/output"}).wait();
  return {.status = status, .output = dir.read("output")};
}

}  // namespace redlock::support
