#include "net/channel.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace redlock::net {
namespace {

class PlainChannel final : public Channel {
 public:
  explicit PlainChannel(int fd) : fd_(fd) {}

  Outcome<std::size_t> read(std::span<char> buffer) override {
    return outcome_of(recv(fd_, buffer.data(), buffer.size(), 0));
  }

  Outcome<std::size_t> write(std::string_view bytes) override {
    return outcome_of(send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
  }

 private:
  static Outcome<std::size_t> outcome_of(ssize_t moved) {
    if (moved > 0) {
      return static_cast<std::size_t>(moved);
    }
    if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
      return 0;
    }
    return tl::unexpected(socket_failure(moved == 0 ? 0 : errno));
  }

  int fd_;
};

}  // namespace

std::unique_ptr<Channel> plain_channel(int fd) { return std::make_unique<PlainChannel>(fd); }

Failure socket_failure(int error) {
  return {error == 0 ? "it closed the connection" : std::generic_category().message(error)};
}

}  // namespace redlock::net
