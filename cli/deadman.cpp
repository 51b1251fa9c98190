#include "deadman.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "output.hpp"

namespace redlock::cli {
namespace {

struct Order {
  std::int64_t group = 0;
  Clock::time_point deadline{};  ///< Zero turns the timer off.
};

// Returns false if the deadline has passed or redlock has closed the socket. The timeout of `poll` would stand still
// during a suspend. The timer goes on, and fires as the machine wakes.
bool receive(int socket, int timer, Order& order) {
  const itimerspec alarm{.it_interval = {}, .it_value = to_timespec(order.deadline.time_since_epoch())};
  std::array<pollfd, 2> inputs{
      {{.fd = socket, .events = POLLIN, .revents = 0}, {.fd = timer, .events = POLLIN, .revents = 0}}};
  return timerfd_settime(timer, TFD_TIMER_ABSTIME, &alarm, nullptr) == 0 &&
         poll(inputs.data(), inputs.size(), -1) > 0 && recv(socket, &order, sizeof order, MSG_DONTWAIT) == sizeof order;
}

[[noreturn]] void watch(int socket, int timer) {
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
  while (receive(socket, timer, order)) {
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
  const int timer = checked(timerfd_create(Clock::id, TFD_CLOEXEC), "timerfd_create");
  pid_ = checked(fork(), "fork");
  if (pid_ == 0) {
    close(ends[0]);
    watch(ends[1], timer);
  }
  close(timer);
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
