#include "sim/link.hpp"

#include <algorithm>
#include <utility>

#include "calls/dispatcher.hpp"
#include "group/node_group.hpp"
#include "sim/world.hpp"

namespace redlock::sim {

using core::Batch;
using core::BatchReply;
using core::Purpose;
using core::command::CheckHealth;
using Action = core::Order::Action;

namespace {

// The node gets only what that release sent. The engine gets a stamp that lasts as long as the process, and that counts
// as watched for all of its uptime, which leaves it with that release's guard.
BatchReply run_as_first_release(Server& server, Batch batch, const core::Config& config) {
  batch.rules = {};
  if (batch.is<CheckHealth>()) {
    batch.commands.front() = CheckHealth{};
  }
  BatchReply answer = server.execute(batch, config);
  answer.memory.stamp = static_cast<std::uint64_t>(server.run());
  if (auto* const health = std::get_if<core::Health>(&answer.replies.front()); health != nullptr && health->info) {
    const Millis uptime = std::chrono::seconds(std::max<std::int64_t>(health->info->uptime_seconds - 1, 0));
    const core::Stamp stamp{.id = answer.memory.stamp, .history = health->info->run_id + ":0", .watched = uptime};
    *health = {.time = health->time, .info = health->info, .guard = core::GuardReading{stamp}};
  }
  return answer;
}

}  // namespace

Link::Link(World& world, Client& client, core::Node node)
    : world_(world), client_(client), server_(&world.server(node)), node_(node) {}

Time Link::arrival(Time& previous) {
  previous =
      std::max(previous, std::max(world_.now(), partitioned_until_) + world_.draw_delay() + client_.traits().distance);
  return previous;
}

template <class Work>
void Link::to_server(Connection& connection, Work work) {
  world_.timeline.at(arrival(connection.requests_until), [this, &connection, work = std::move(work)] {
    if (connection.run == -1 && connection.server.run() != 0) {
      connection.run = connection.server.run();
    }
    if (connection.run != connection.server.run() || connection.is_reset_when_used) {
      report_closed(connection);
    } else if (!connection.loses_commands) {
      work();
    }
  });
}

template <class Work>
void Link::to_client(Connection& connection, Work work) {
  if (connection.loses_replies || &connection != current(connection.purpose)) {
    return;
  }
  world_.timeline.at(arrival(connection.replies_until), [this, &connection, work = std::move(work)]() mutable {
    client_.post([this, &connection, read = std::move(work)]() mutable {
      if (&connection == current(connection.purpose)) {
        read();
      }
    });
  });
}

void Link::carry_out(const core::Order& order) {
  const Purpose purpose = order.purpose;
  if (order.action == Action::open) {
    Connection* const opened = current(purpose) =
        &connections_.emplace_back(Connection{.purpose = purpose, .server = *server_});
    if (purpose == Purpose::commands) {
      openings_.push_back(world_.now());
    } else if (purpose == Purpose::test) {
      tests_.push_back(world_.now());
      answer_test(*opened);
    }
    client_.post([this, opened, purpose] {
      if (opened == current(purpose)) {
        client_.engine().on_opened(node_, purpose, client_.now());
      }
    });
  } else if (order.action == Action::close) {
    hang_up(purpose);
    if (purpose == Purpose::commands) {
      world_.judge.on_disconnected(client_, node_);
    }
  } else if (current(purpose) != nullptr) {
    subscribe(*current(purpose));
  }
}

// The question waits for the work that the server has already, and takes no time itself.
void Link::answer_test(Connection& connection) {
  to_server(connection, [this, &connection] {
    world_.timeline.at(connection.server.idle_at(), [this, &connection] {
      if (connection.run == connection.server.run()) {
        to_client(connection, [this] { client_.engine().on_test_answered(node_, client_.now()); });
      }
    });
  });
}

void Link::subscribe(Connection& connection) {
  to_server(connection, [this, &connection] {
    if (!client_.traits().listens) {
      to_client(connection, [this] { on_closed(Purpose::notices, {"NOPERM", true}); });
      // A server keeps one subscriber per client, so a late request must not displace that of a newer connection.
    } else if (&connection == current(Purpose::notices)) {
      connection.server.subscribe(client_.wake_channel(), &connection, [this, &connection](const std::string& text) {
        to_client(connection, [this, text, rollback = connection.server.last_rollback()] { hear(text, rollback); });
      });
      to_client(connection, [this] { client_.engine().on_subscribed(node_, client_.now()); });
    }
  });
}

void Link::hear(const std::string& message, const Rollback& rollback) {
  std::string_view rest = message;
  const std::string_view ticket = core::take_field(rest, ' ');
  std::optional<core::GrantNotice> grant = core::GrantNotice::in(rest);
  if (grant) {
    ++world_.judge.tally.grant_notices;
    world_.conditions.on_stamp_shown(client_, node_, grant->memory.stamp, rollback);
  }
  if (!grant || !world_.setup.distort_grant) {
    client_.engine().on_notice(node_, message, client_.now());
    return;
  }
  world_.setup.distort_grant(*grant);
  const auto& [token, version, fence, memory] = *grant;
  client_.engine().on_notice(node_,
                             fmt::format("{} {} {} {} {} {} {}", ticket, token, version, fence, memory.stamp,
                                         memory.checks.now, memory.checks.own),
                             client_.now());
}

void Link::send(const std::shared_ptr<const Batch>& batch) {
  Connection* const connection = current(Purpose::commands);
  if (connection == nullptr) {
    world_.judge.fail("wire", fmt::format("{} sent to n{} with no connection", client_.name(), node_));
    return;
  }
  commands_sent_ += batch->is_about_locks() ? batch->commands.size() : 0;
  const core::NodeTime floor = batch->is<CheckHealth>() ? world_.conditions.floor_known_to(client_) : 0;
  to_server(*connection, [this, connection, batch, floor] {
    const Time done = connection->server.queue_up(*batch);
    if (done == world_.now()) {
      execute(*connection, batch, floor);
    } else {
      world_.timeline.at(done, [this, connection, batch, floor] { execute(*connection, batch, floor); });
    }
  });
}

void Link::execute(Connection& connection, const std::shared_ptr<const Batch>& batch, core::NodeTime known_floor) {
  Server& server = connection.server;
  if (connection.run != server.run()) {
    return;
  }
  if (known_floor != 0 && server.has_scripts()) {
    world_.conditions.on_check_runs(node_, std::get<CheckHealth>(batch->commands.front()), known_floor);
  }
  if (batch->is<CheckHealth>() && &connection != current(Purpose::commands)) {
    world_.conditions.on_stranded_check(client_, node_);
  }
  BatchReply answer = run(server, *batch);
  to_client(connection, [this, batch, answer = std::move(answer), rollback = server.last_rollback()]() mutable {
    const Batch* const awaited = client_.engine().awaited(node_);
    // An earlier reply in this turn may have made the engine give the connection up, and its order is yet to come.
    if (awaited == nullptr && !client_.dispatcher().nodes.roster().connected().has(node_)) {
      return;
    }
    if (awaited != batch.get()) {
      world_.judge.fail("wire", fmt::format("{} takes a reply of n{} for another command's", client_.name(), node_));
      return;
    }
    for (std::size_t i = 0; i < answer.replies.size(); ++i) {
      world_.judge.on_reply(node_, batch->commands[i], answer.replies[i]);
    }
    world_.conditions.on_reply(client_, node_, answer, rollback);
    if (world_.setup.distort) {
      world_.setup.distort(answer);
    }
    client_.engine().on_replies(node_, answer, client_.now());
  });
}

BatchReply Link::run(Server& server, const Batch& batch) {
  const core::Config& config = client_.engine().config();
  if (client_.traits().first_release) {
    return run_as_first_release(server, batch, config);
  }
  if (!world_.setup.tamper) {
    return server.execute(batch, config);
  }
  Batch changed = batch;
  world_.setup.tamper(changed, server.data());
  return server.execute(changed, config);
}

void Link::hang_up(Purpose purpose) {
  Connection* const connection = std::exchange(current(purpose), nullptr);
  if (connection != nullptr && connection->run > 0 && purpose == Purpose::notices) {
    world_.timeline.at(arrival(connection->requests_until),
                       [this, connection] { connection->server.unsubscribe(client_.wake_channel(), connection); });
  }
}

void Link::on_stopped(const Server& server) {
  for (Connection* const connection : current_) {
    if (connection != nullptr && &connection->server == &server && connection->run > 0) {
      report_closed(*connection);
    }
  }
}

void Link::report_closed(Connection& connection) {
  // A server that refused a connection never accepts it later.
  connection.run = -2;
  to_client(connection, [this, purpose = connection.purpose] { on_closed(purpose, {"reset"}); });
}

void Link::on_closed(Purpose purpose, const core::Fault& fault) {
  hang_up(purpose);
  client_.engine().on_closed(node_, purpose, fault, client_.now());
}

void Link::partition(Duration span) {
  world_.timeline.note("{} is cut off from n{} for {:.3f} ms", client_.name(), node_, in_millis(span));
  partitioned_until_ = std::max(partitioned_until_, world_.now() + span);
}

void Link::stall(Duration span) {
  if (Connection* const connection = current(Purpose::commands)) {
    world_.timeline.note("{}'s commands to n{} stall for {:.3f} ms", client_.name(), node_, in_millis(span));
    connection->requests_until = std::max(connection->requests_until, world_.now() + span);
  }
}

void Link::stall_notices(Duration span) {
  if (Connection* const connection = current(Purpose::notices)) {
    world_.timeline.note("{}'s notices from n{} stall for {:.3f} ms", client_.name(), node_, in_millis(span));
    connection->replies_until = std::max(connection->replies_until, world_.now() + span);
  }
}

void Link::lose_replies(Purpose purpose) {
  if (Connection* const connection = current(purpose)) {
    world_.timeline.note("{} hears no more {} from n{}", client_.name(),
                         purpose == Purpose::commands ? "replies" : "notices", node_);
    connection->loses_replies = true;
  }
}

void Link::drop(bool resets) {
  world_.timeline.note("{}'s connections to n{} are dropped{}", client_.name(), node_, resets ? ", with resets" : "");
  for (Connection* const connection : current_) {
    if (connection != nullptr) {
      connection->is_reset_when_used = resets;
      connection->loses_commands = true;
      connection->loses_replies = connection->loses_replies || !resets;
    }
  }
}

void Link::reset(bool loses_commands) {
  client_.post([this, loses_commands] {
    if (Connection* const connection = current(Purpose::commands)) {
      connection->loses_commands = loses_commands;
      on_closed(Purpose::commands, {"reset"});
    }
  });
}

void Link::lead_to(core::Node node) {
  world_.timeline.note("{}'s address of n{} leads to n{}", client_.name(), node_, node);
  server_ = &world_.server(node);
}

}  // namespace redlock::sim
