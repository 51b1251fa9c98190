#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "redis/dialer.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

/// Whether an error reply describes a passing state of the server, and not a setting.
bool is_temporary(std::string_view error);

/// A pipelined, authenticated connection to one node, which can be opened again and again.
class Connection {
 public:
  using Handler = std::function<void(const redisReply&)>;

  struct Owner {
    std::function<void()> on_opened;                     ///< The time to send the handshake. AUTH is ahead of it.
    std::function<void(const net::Failure&)> on_closed;  ///< Unanswered commands are dropped. May run inside `open`.
    Handler on_message;                                  ///< For a subscriber: a reply that nobody asked for.
  };

  Connection(net::Loop& loop, Target target, Owner owner);

  void open();
  bool is_open() const { return state_ != State::closed; }

  /// Calls `on_closed`: at once, or from inside a handler, when that returns.
  void close(net::Failure why);

  /// Closes it for giving no sign of life.
  void time_out();

  /// Only between `on_opened` and `on_closed`. The handler gets each of the `replies` in turn.
  void send(std::string_view commands, std::size_t replies, Handler handler);
  void flush();

  /// Whether a whole reply has come since the last call.
  bool heard_lately() { return std::exchange(heard_lately_, false); }

  /// For a handler: when its reply had arrived.
  std::chrono::nanoseconds heard_at() const { return heard_at_; }

 private:
  enum class State { closed, dialing, unheard, heard };

  struct Expectation {
    std::size_t replies = 0;
    Handler handler;
  };

  void on_dialed(net::Outcome<Directions> directions);
  void authenticate(const Credentials& credentials);
  void on_input(net::Outcome<std::string_view> bytes);
  void dispatch(const redisReply& reply);

  net::Loop& loop_;
  Owner owner_;
  Dialer dialer_;
  State state_ = State::closed;
  std::unique_ptr<net::Stream> stream_;
  std::unique_ptr<Reader> reader_;
  std::deque<Expectation> expected_;
  std::chrono::nanoseconds heard_at_{};
  bool heard_lately_ = false;
  bool dispatching_ = false;
  std::optional<net::Failure> close_after_dispatch_;
};

}  // namespace redlock::redis
