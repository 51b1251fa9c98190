#include "deadman.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "output.hpp"

namespace redlock::cli {
namespace {

struct Order {
  std::int64_t group = 0;
  Clock::time_point deadline{};
};

// Returns false if the deadline has passed or redlock has closed the socket.
bool receive(int socket, Order& order) {
  const auto left = std::chrono::floor<std::chrono::milliseconds>(order.deadline - Clock::now()).count();
  pollfd readable{.fd = socket, .events = POLLIN, .revents = 0};
  const int timeout = order.group == 0 ? -1 : static_cast<int>(std::max<std::int64_t>(left, 0));
  return poll(&readable, 1, timeout) > 0 && recv(socket, &order, sizeof order, 0) == sizeof order;
}

[[noreturn]] void watch(int socket) {
  // This process takes its own session and name, so that it survives a signal sent to redlock's group or by its name.
  setsid();
  prctl(PR_SET_NAME, "lock-deadman");
  sigset_t all{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    close(stream);
  }

  Order order;
  while (receive(socket, order)) {
  }
  if (order.group != 0) {
    kill(-static_cast<pid_t>(order.group), SIGKILL);
  }
  _exit(0);
}

}  // namespace

Deadman::Deadman() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  pid_ = checked(fork(), "fork");
  if (pid_ == 0) {
    close(ends[0]);
    watch(ends[1]);
  }
  close(ends[1]);
  socket_ = ends[0];
}

Deadman::~Deadman() {
  close(socket_);
  waitpid(pid_, nullptr, 0);
}

void Deadman::arm(pid_t group, Clock::time_point deadline) const {
  const Order order{.group = group, .deadline = deadline};
  send(socket_, &order, sizeof order, MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace redlock::cli
