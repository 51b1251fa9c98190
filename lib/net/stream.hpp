#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/channel.hpp"
#include "net/endpoint.hpp"
#include "net/loop.hpp"
#include "net/tls.hpp"

namespace redlock::net {

/// Where to connect: to the first of these endpoints that accepts.
struct Route {
  std::vector<Endpoint> endpoints;
  std::optional<TlsContext> tls;
};

/// One outgoing connection. It may be written to while it is still connecting.
class Stream {
 public:
  /// Called only from the loop, and free to destroy the stream. Nothing follows a failure.
  using Receiver = std::function<void(Outcome<std::string_view>)>;

  Stream(Loop& loop, Route route, Receiver receiver);

  /// Only gathers the bytes, so that all of a turn's commands leave in one system call.
  void write(std::string_view bytes) { output_.append(bytes); }

  /// Sends what has been gathered, and `more` behind it.
  void flush(std::string_view more = {});

  bool has_connected() const { return channel_ != nullptr; }

 private:
  void connect_next(Failure last);

  /// Returns how many of the bytes the socket has taken.
  std::size_t send(std::string_view bytes);

  void on_readable();
  void on_writable();
  void fail_soon(Failure failure);

  Loop& loop_;
  Route route_;
  Receiver receiver_;
  std::size_t next_endpoint_ = 0;
  Descriptor socket_;
  std::unique_ptr<Channel> channel_;  ///< Null until connected.
  std::optional<IoEvent> reading_;
  std::optional<IoEvent> writing_;
  std::optional<Failure> failure_;
  std::string output_;
  std::size_t written_ = 0;
};

}  // namespace redlock::net
