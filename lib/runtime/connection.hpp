#pragma once

#include <optional>

#include "engine/engine.hpp"
#include "redis/codec.hpp"
#include "runtime/dialer.hpp"

namespace redlock::detail {

/// One socket to one node. It connects and logs in when the engine orders it to, and reports all that it hears.
class Connection {
 public:
  Connection(net::Loop& loop, Target target, core::Engine& engine, core::Node node, core::Purpose purpose);

  void carry_out(core::Order::Action action);

  /// Only gathers the bytes, so that all of a turn's commands leave in one system call.
  void write(std::string_view bytes);

  /// Sends those, and `more` behind them.
  void flush(std::string_view more);

 private:
  /// All that lasts from a successful dial until the close.
  struct Session {
    Session(net::Loop& loop, net::Route route, std::string_view key_prefix, net::Stream::Receiver receiver)
        : stream(loop, std::move(route), std::move(receiver)), decoder(key_prefix) {}

    net::Stream stream;
    redis::Reader reader;
    redis::Decoder decoder;
    bool awaits_auth = false;
    bool awaits_select = false;
    bool has_heard = false;
  };

  void on_dialed(net::Outcome<Directions> directions);
  void on_input(net::Outcome<std::string_view> bytes);
  std::optional<core::Fault> pass_on(Session& session, const redis::Value& value, core::Instant now);
  void fail(const core::Fault& fault);

  net::Loop& loop_;
  core::Engine& engine_;
  core::Node node_;
  core::Purpose purpose_;
  Dialer dialer_;
  bool is_dialing_ = false;
  std::unique_ptr<Session> session_;
  core::BatchReply answer_;  ///< Kept between replies for its memory.
};

}  // namespace redlock::detail
