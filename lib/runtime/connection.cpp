#include "runtime/connection.hpp"

#include <utility>

#include "base/assert.hpp"
#include "redis/errors.hpp"

namespace redlock::detail {
namespace {

using core::Fault;
using core::Purpose;
using Action = core::Order::Action;

}  // namespace

Connection::Connection(net::Loop& loop, Target target, core::Engine& engine, core::Node node, Purpose purpose)
    : loop_(loop),
      engine_(engine),
      node_(node),
      purpose_(purpose),
      dialer_(loop, std::move(target), [this](net::Outcome<Directions> found) { on_dialed(std::move(found)); }) {}

void Connection::carry_out(Action action) {
  is_dialing_ = action == Action::open;
  if (action == Action::open) {
    dialer_.dial();
  } else if (session_ && action == Action::subscribe) {
    redis::Writer out;
    out.end({"SUBSCRIBE", engine_.wake_channel(), engine_.config().side_key(keys::pace_channel)});
    write(out.bytes());
  } else if (session_) {
    if (!session_->has_heard) {
      dialer_.skip_address();
    }
    session_.reset();
  }
}

void Connection::write(std::string_view bytes) {
  REDLOCK_ASSERT(session_ != nullptr);
  session_->stream.write(bytes);
}

void Connection::flush(std::string_view more) {
  REDLOCK_ASSERT(session_ != nullptr || more.empty());
  if (session_) {
    session_->stream.flush(more);
  }
}

void Connection::on_dialed(net::Outcome<Directions> directions) {
  if (!std::exchange(is_dialing_, false)) {
    return;
  }
  if (!directions) {
    fail({directions.error().cause, directions.error().lasting});
    return;
  }
  session_ = std::make_unique<Session>(loop_, std::move(directions->route), engine_.config().key_prefix,
                                       [this](net::Outcome<std::string_view> bytes) { on_input(std::move(bytes)); });
  redis::Writer out;
  if (const auto& [user, password] = directions->credentials; !user.empty() || !password.empty()) {
    session_->awaits_auth = true;
    user.empty() ? out.end({"AUTH", password}) : out.end({"AUTH", user, password});
  }
  if (const int database = dialer_.address().database; database != 0 && purpose_ == Purpose::commands) {
    session_->awaits_select = true;
    out.end({"SELECT", std::to_string(database)});
  }
  if (purpose_ == Purpose::test) {
    // No script has this hash, so nothing runs. A node whose writes are paused holds it back, as it does a lock.
    out.end({"EVALSHA", std::string(40, '0'), "0"});
  }
  write(out.bytes());
  engine_.on_opened(node_, purpose_, core::Instant(net::now()));
}

void Connection::on_input(net::Outcome<std::string_view> bytes) {
  Session& session = *session_;
  const bool may_be_tls_port = !session.has_heard && !dialer_.address().tls && session.stream.has_connected();
  const char* const hint = may_be_tls_port
                               ? " (if this is a TLS port, it refuses plain text: use rediss://. If it is a "
                                 "proxy, give the master's own address)"
                               : "";
  if (!bytes) {
    fail({bytes.error().cause + hint, bytes.error().lasting});
    return;
  }
  const core::Instant now(net::now());
  if (purpose_ == Purpose::commands) {
    engine_.on_bytes(node_, now);
  }
  session.reader.feed(*bytes);
  while (const redis::Value* const value = session.reader.next()) {
    session.has_heard = true;
    if (const std::optional<Fault> fault = pass_on(session, *value, now)) {
      fail(*fault);
      return;
    }
  }
  if (session.reader.broken()) {
    fail({std::string("its reply is not Redis's protocol, or is too large: check the address") + hint});
  }
}

std::optional<Fault> Connection::pass_on(Session& session, const redis::Value& value, core::Instant now) {
  if (std::exchange(session.awaits_auth, false)) {
    return value.is_error() ? std::optional(redis::explain_login_error(value.text)) : std::nullopt;
  }
  if (std::exchange(session.awaits_select, false)) {
    return value.text == "OK" ? std::nullopt
                              : std::optional(redis::explain_answer("SELECT", value, engine_.config().key_prefix));
  }
  if (purpose_ == Purpose::test) {
    if (!value.is_error() || redis::decode_error(value.text, {}).kind != core::Failure::Kind::unloaded) {
      return redis::explain_answer("EVALSHA", value, engine_.config().key_prefix);
    }
    engine_.on_test_answered(node_, now);
    return std::nullopt;
  }
  if (purpose_ == Purpose::notices) {
    const std::string_view kind = value.elements.size() == 3 ? value.elements[0].text : std::string_view();
    if (kind != "message" && kind != "subscribe") {
      return redis::explain_answer("SUBSCRIBE", value, engine_.config().key_prefix);
    }
    kind == "message" ? engine_.on_notice(node_, value.elements[2].text, now) : engine_.on_subscribed(node_, now);
    return std::nullopt;
  }
  const core::Batch* const batch = engine_.awaited(node_);
  if (batch == nullptr) {
    return Fault{"it sent a reply that nobody asked for"};
  }
  answer_.replies.clear();
  std::optional<Fault> fault = session.decoder.decode(*batch, value, answer_);
  if (!fault) {
    answer_.replies.empty() ? session.decoder.skip_oks(*batch, session.reader)
                            : engine_.on_replies(node_, answer_, now);
  }
  return fault;
}

void Connection::fail(const Fault& fault) {
  session_.reset();
  engine_.on_closed(node_, purpose_, fault, core::Instant(net::now()));
}

}  // namespace redlock::detail
