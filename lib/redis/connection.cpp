#include "redis/connection.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace redlock::redis {

bool is_temporary(std::string_view error) {
  return std::ranges::any_of(std::array{"LOADING", "BUSY", "MISCONF", "MASTERDOWN", "OOM", "ERR max number of clients"},
                             [&](const char* start) { return error.starts_with(start); });
}

Connection::Connection(net::Loop& loop, Target target, Owner owner)
    : loop_(loop),
      owner_(std::move(owner)),
      dialer_(loop, std::move(target), [this](net::Outcome<Directions> found) { on_dialed(std::move(found)); }) {}

void Connection::open() {
  state_ = State::dialing;
  dialer_.dial();
}

void Connection::close(net::Failure why) {
  if (dispatching_) {
    close_after_dispatch_ = close_after_dispatch_.value_or(std::move(why));
  } else if (std::exchange(state_, State::closed) != State::closed) {
    stream_.reset();
    reader_.reset();
    expected_.clear();
    owner_.on_closed(why);
  }
}

void Connection::time_out() {
  if (state_ == State::dialing) {
    close({"the look-up of its name or credentials does not return"});
    return;
  }
  const bool in_handshake = state_ == State::unheard;
  if (in_handshake) {
    dialer_.skip_address();
  }
  close({in_handshake && dialer_.address().tls ? "it does not answer: it is frozen or cut off, or this is no TLS port"
                                               : "it does not answer: it is frozen or cut off"});
}

void Connection::send(std::string_view commands, std::size_t replies, Handler handler) {
  stream_->write(commands);
  expected_.push_back({.replies = replies, .handler = std::move(handler)});
}

void Connection::flush() {
  if (stream_) {
    stream_->flush();
  }
}

void Connection::on_dialed(net::Outcome<Directions> directions) {
  if (state_ != State::dialing) {
    return;
  }
  if (!directions) {
    close(directions.error());
    return;
  }
  state_ = State::unheard;
  reader_ = std::make_unique<Reader>();
  stream_ = std::make_unique<net::Stream>(loop_, std::move(directions->route),
                                          [this](net::Outcome<std::string_view> bytes) { on_input(std::move(bytes)); });
  authenticate(directions->credentials);
  owner_.on_opened();
}

void Connection::authenticate(const Credentials& credentials) {
  if (credentials.user.empty() && credentials.password.empty()) {
    return;
  }
  const std::string command = credentials.user.empty()
                                  ? encode_command({"AUTH", credentials.password})
                                  : encode_command({"AUTH", credentials.user, credentials.password});
  // An error can quote the command, so its text is never passed on.
  send(command, 1, [this](const redisReply& reply) {
    if (reply.type != REDIS_REPLY_ERROR) {
      return;
    }
    if (is_temporary(text_of(reply))) {
      close({"it is too busy for another client"});
    } else if (text_of(reply).starts_with("WRONGPASS")) {
      close({"authentication failed (WRONGPASS): correct the user or the password", true});
    } else {
      close({"authentication failed, as it takes no password: remove the password, or set one on the server", true});
    }
  });
}

void Connection::on_input(net::Outcome<std::string_view> bytes) {
  const bool may_be_tls_port = state_ == State::unheard && !dialer_.address().tls && stream_->has_connected();
  const std::string hint = may_be_tls_port ? " (if this is a TLS port, it refuses plain text: use rediss://)" : "";
  if (!bytes) {
    close({bytes.error().cause + hint, bytes.error().lasting});
    return;
  }
  heard_at_ = net::now();
  reader_->feed(*bytes);
  dispatching_ = true;
  while (!close_after_dispatch_) {
    const ReplyPtr reply = reader_->next();
    if (!reply) {
      break;
    }
    dispatch(*reply);
  }
  dispatching_ = false;
  if (std::optional<net::Failure> why = std::exchange(close_after_dispatch_, {})) {
    close(std::move(*why));
  } else if (reader_->broken()) {
    close({"its reply is not Redis's protocol, or is too large: check the address" + hint});
  }
}

void Connection::dispatch(const redisReply& reply) {
  state_ = State::heard;
  heard_lately_ = true;
  if (!expected_.empty()) {
    Expectation& next = expected_.front();
    next.handler(reply);
    if (--next.replies == 0) {
      expected_.pop_front();
    }
  } else if (owner_.on_message) {
    owner_.on_message(reply);
  } else {
    close({"it sent a reply that nobody asked for"});
  }
}

}  // namespace redlock::redis
