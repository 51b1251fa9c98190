#include "net/stream.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <utility>

namespace redlock::net {

Stream::Stream(Loop& loop, Route route, Receiver receiver)
    : loop_(loop), route_(std::move(route)), receiver_(std::move(receiver)) {
  connect_next({"its name has no address"});
}

void Stream::connect_next(Failure last) {
  reading_.reset();
  writing_.reset();
  while (next_endpoint_ < route_.endpoints.size()) {
    const Endpoint& endpoint = route_.endpoints[next_endpoint_++];
    socket_ = Descriptor(socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const auto* const address = reinterpret_cast<const sockaddr*>(&endpoint.address);
    if (socket_.get() >= 0 && (connect(socket_.get(), address, endpoint.size) == 0 || errno == EINPROGRESS)) {
      // This fails harmlessly on a Unix socket.
      const int on = 1;
      setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      writing_.emplace(loop_, socket_.get(), IoEvent::For::writing, [this] { on_writable(); });
      return;
    }
    last = socket_failure(errno);
  }
  fail_soon(std::move(last));
}

void Stream::on_writable() {
  if (!channel_) {
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    if (error != 0) {
      connect_next(socket_failure(error));
      return;
    }
    channel_ = route_.tls ? route_.tls->channel(socket_.get()) : plain_channel(socket_.get());
    reading_.emplace(loop_, socket_.get(), IoEvent::For::reading, [this] { on_readable(); });
  }
  if (writing_) {
    writing_->enable(false);
  }
  flush();
}

void Stream::flush(std::string_view more) {
  // Most writes go out whole, and need no copy then.
  if (output_.empty()) {
    more.remove_prefix(send(more));
  }
  output_ += more;
  written_ += send(std::string_view(output_).substr(written_));
  if (written_ > output_.size() / 2) {
    output_.erase(0, std::exchange(written_, 0));
  }
  constexpr std::size_t kept_capacity = std::size_t{256} << 10;
  if (output_.empty() && output_.capacity() > kept_capacity) {
    output_.shrink_to_fit();
  }
}

std::size_t Stream::send(std::string_view bytes) {
  std::size_t sent = 0;
  while (sent < bytes.size() && writing_ && !writing_->enabled()) {
    const Outcome<std::size_t> moved = channel_->write(bytes.substr(sent));
    if (!moved) {
      fail_soon(moved.error());
    } else if (*moved == 0) {
      writing_->enable(!channel_->write_awaits_input());
      break;
    } else {
      sent += *moved;
    }
  }
  return sent;
}

void Stream::on_readable() {
  const std::span<char> buffer = loop_.buffer();
  Outcome<std::size_t> moved = channel_ ? channel_->read(buffer) : 0;
  // A peer that refuses us sends its reason and closes, and a write may fail on that close first. So the write's
  // failure is reported only if the read gave neither data nor a lasting failure of its own.
  if (failure_ && (moved ? *moved == 0 : !moved.error().lasting)) {
    moved = tl::unexpected(*failure_);
  }
  if (moved && *moved == 0) {
    // The read may have advanced a TLS handshake that the pending output was waiting for.
    flush();
    return;
  }
  if (!moved) {
    reading_.reset();
    writing_.reset();
  }
  // A copy is called, since the receiver may destroy the stream.
  Receiver{receiver_}(moved.map([&](std::size_t size) { return std::string_view(buffer.data(), size); }));
}

// The failure goes through the loop, so that the owner is never called from inside its own call.
void Stream::fail_soon(Failure failure) {
  failure_ = std::move(failure);
  writing_.reset();
  if (!reading_) {
    reading_.emplace(loop_, -1, IoEvent::For::reading, [this] { on_readable(); });
  }
  reading_->trigger();
}

}  // namespace redlock::net
