#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace redlock::net {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) {
      close(fd_);
    }
  }

  /// Takes the result of a system call, and throws if it failed.
  static Descriptor checked(int fd, const char* call) {
    if (fd < 0) {
      throw std::system_error(errno, std::generic_category(), call);
    }
    return Descriptor(fd);
  }

  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace redlock::net
