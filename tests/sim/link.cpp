#include "sim/link.hpp"

#include <algorithm>
#include <utility>

#include "sim/world.hpp"

namespace redlock::sim {

using protocol::Batch;
using protocol::Reply;
using protocol::Verdict;

Link::Link(World& world, Client& client, protocol::Node node)
    : world_(world), client_(client), server_(world.server(node)), node_(node) {}

Time Link::arrival(Time& previous) {
  previous = std::max(previous, std::max(world_.now(), partitioned_until_) + world_.draw_delay());
  return previous;
}

template <class Work>
void Link::to_server(Connection& connection, Work work) {
  world_.timeline.at(arrival(connection.requests_until), [this, &connection, work = std::move(work)] {
    if (connection.run == -1 && server_.run() != 0) {
      connection.run = server_.run();
    }
    if (connection.run != server_.run()) {
      report_closed(connection);
    } else if (!connection.loses_commands) {
      work();
    }
  });
}

template <class Work>
void Link::to_client(Connection& connection, Time& previous, Work work) {
  if (connection.loses_replies || &connection != current_) {
    return;
  }
  world_.timeline.at(arrival(previous), [this, &connection, work = std::move(work)]() mutable {
    client_.post([this, &connection, read = std::move(work)] {
      if (&connection == current_) {
        read();
      }
    });
  });
}

void Link::connect() {
  if (!current_) {
    current_ = &connections_.emplace_back();
    client_.engine().on_connecting(node_, client_.now());
    check_up(*current_, true);
  }
}

void Link::check_up(Connection& connection, bool handshake) {
  connection.checking = true;
  to_server(connection, [this, &connection, handshake, asked = client_.now()] {
    if (handshake) {
      server_.load_scripts();
    }
    const protocol::Checkup checkup{.asked = asked, .time = server_.time(), .info = server_.info()};
    to_client(connection, connection.replies_until, [this, &connection, handshake, checkup] {
      connection.checking = false;
      client_.engine().on_checkup(node_, checkup, client_.now());
      if (handshake) {
        world_.timeline.note("{} is connected to n{}", client_.name(), node_);
        subscribe(connection);
        keep_checking(connection);
      }
    });
  });
}

void Link::keep_checking(Connection& connection) {
  world_.timeline.in(world_.setup.checkup_interval, [this, &connection] {
    client_.post([this, &connection] {
      if (&connection == current_) {
        if (!connection.checking) {
          check_up(connection, false);
        }
        keep_checking(connection);
      }
    });
  });
}

void Link::subscribe(Connection& connection) {
  if (!client_.traits().listens) {
    return;
  }
  to_server(connection, [this, &connection] {
    // A server keeps one subscriber per client, so a late request must not displace that of a newer connection.
    if (&connection != current_) {
      return;
    }
    server_.subscribe(client_.wake_channel(), &connection, [this, &connection](const std::string& ticket) {
      to_client(connection, connection.notices_until,
                [this, ticket] { client_.engine().on_notice(node_, ticket, client_.now()); });
    });
    to_client(connection, connection.notices_until, [this] { client_.engine().on_listening(node_, true); });
  });
}

void Link::send(const std::shared_ptr<const Batch>& batch) {
  if (!current_) {
    world_.judge.fail("wire", fmt::format("{} sent to n{} with no connection", client_.name(), node_));
    return;
  }
  commands_sent_ += batch->commands.size();
  to_server(*current_, [this, &connection = *current_, batch] {
    const auto& tamper = world_.setup.tamper;
    std::vector<Reply> replies = tamper ? server_.execute(tamper(*batch)) : server_.execute(*batch);
    to_client(connection, connection.replies_until,
              [this, &connection, batch, answers = std::move(replies)] { on_replies(connection, *batch, answers); });
  });
}

void Link::on_replies(Connection& connection, const Batch& batch, const std::vector<Reply>& replies) {
  if (replies.front().verdict == Verdict::unloaded) {
    to_server(connection, [this] { server_.load_scripts(); });
  }
  for (std::size_t i = 0; i < replies.size(); ++i) {
    world_.judge.on_reply(node_, batch.commands[i], replies[i]);
    client_.engine().on_reply(node_, replies[i], client_.now());
  }
}

void Link::hang_up() {
  if (Connection* const connection = std::exchange(current_, nullptr); connection && connection->run > 0) {
    world_.timeline.at(arrival(connection->requests_until),
                       [this, connection] { server_.unsubscribe(client_.wake_channel(), connection); });
  }
}

void Link::on_server_stopped() {
  if (current_ && current_->run > 0) {
    report_closed(*current_);
  }
}

void Link::report_closed(Connection& connection) {
  // A server that refused a connection never accepts it later.
  connection.run = -2;
  to_client(connection, connection.replies_until, [this] { on_closed(); });
}

void Link::on_closed() {
  world_.timeline.note("{} has no connection to n{}", client_.name(), node_);
  hang_up();
  world_.judge.on_disconnected(client_, node_);
  client_.engine().on_disconnected(node_, {.cause = "reset"}, client_.now());
  world_.timeline.in(world_.setup.reconnect_delay, [this] { client_.post([this] { connect(); }); });
}

void Link::partition(Duration span) {
  world_.timeline.note("{} is cut off from n{} for {:.3f} ms", client_.name(), node_, in_millis(span));
  partitioned_until_ = std::max(partitioned_until_, world_.now() + span);
}

void Link::stall(Duration span) {
  if (current_) {
    world_.timeline.note("{}'s commands to n{} stall for {:.3f} ms", client_.name(), node_, in_millis(span));
    current_->requests_until = std::max(current_->requests_until, world_.now() + span);
  }
}

void Link::lose_replies() {
  if (current_) {
    world_.timeline.note("{} hears no more from n{}", client_.name(), node_);
    current_->loses_replies = true;
  }
}

void Link::reset(bool loses_commands) {
  client_.post([this, loses_commands] {
    if (current_) {
      current_->loses_commands = loses_commands;
      on_closed();
    }
  });
}

}  // namespace redlock::sim
