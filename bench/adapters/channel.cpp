#include "adapters/channel.hpp"

#include <sys/socket.h>

#include <span>

namespace redlock::bench {
namespace {

// A failure is not reported here, since the next receive shows that the other end has gone.
template <class T>
void send_items(int socket, std::span<const T> items) {
  for (std::span<const std::byte> rest = std::as_bytes(items); !rest.empty();) {
    const ssize_t size = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size < 0) {
      return;
    }
    rest = rest.subspan(static_cast<std::size_t>(size));
  }
}

template <class T>
bool receive_items(int socket, std::span<T> items) {
  for (std::span<std::byte> rest = std::as_writable_bytes(items); !rest.empty();) {
    const ssize_t size = recv(socket, rest.data(), rest.size(), MSG_WAITALL);
    if (size > 0) {
      rest = rest.subspan(static_cast<std::size_t>(size));
    } else if (size == 0 || errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace

void Channel::send_turn(const Turn& turn) const { send_items(socket_.get(), std::span(&turn, 1)); }

void Channel::send_report(const Cycles& cycles) const {
  const std::uint64_t count = cycles.size();
  send_items(socket_.get(), std::span(&count, 1));
  send_items(socket_.get(), std::span(cycles));
}

std::optional<Turn> Channel::receive_turn() const {
  Turn turn;
  return receive_items(socket_.get(), std::span(&turn, 1)) ? std::optional(turn) : std::nullopt;
}

std::optional<Cycles> Channel::receive_report() const {
  std::uint64_t count = 0;
  if (!receive_items(socket_.get(), std::span(&count, 1))) {
    return std::nullopt;
  }
  Cycles cycles(count);
  return receive_items(socket_.get(), std::span(cycles)) ? std::optional(std::move(cycles)) : std::nullopt;
}

void Channel::limit_wait(std::chrono::seconds limit) const {
  const timeval time{.tv_sec = limit.count(), .tv_usec = 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
}

}  // namespace redlock::bench
