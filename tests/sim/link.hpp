#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "engine/turn.hpp"
#include "sim/server.hpp"

namespace redlock::sim {

class Client;
class World;

/// The network between one client and one server. Its connections keep order as TCP does. The client's engine decides
/// when they are opened and closed, and what is sent on them.
class Link {
 public:
  Link(World& world, Client& client, core::Node node);

  void carry_out(const core::Order& order);
  void send(const std::shared_ptr<const core::Batch>& batch);

  /// Closes the client's end. What it has sent still runs.
  void hang_up(core::Purpose purpose);
  void on_stopped(const Server& server);

  // Faults. They apply to what is sent from now on.

  /// Nothing passes for `span`, in either direction or on a new connection.
  void partition(Duration span);
  /// The commands of this connection wait for `span`, also if it is reset in the meantime.
  void stall(Duration span);
  /// The notices of this connection wait for `span`.
  void stall_notices(Duration span);
  /// What the client sends on this connection still runs, but it hears nothing more.
  void lose_replies(core::Purpose purpose = core::Purpose::commands);
  /// A NAT forgets the open connections, so nothing more passes on them. It may answer with a reset.
  void drop(bool resets = false);
  /// The client loses the connection and makes a new one. Commands on their way are lost, or run late.
  void reset(bool loses_commands);
  /// New connections reach that node's server, as when an address has moved. Open ones stay where they are.
  void lead_to(core::Node node);

  /// Counts only the commands of locks.
  std::size_t commands_sent() const { return commands_sent_; }

  /// When each connection for commands was opened.
  const std::vector<Time>& openings() const { return openings_; }

  /// When each test connection was opened.
  const std::vector<Time>& tests() const { return tests_; }

 private:
  struct Connection {
    core::Purpose purpose{};
    Server& server;
    int run = -1;  ///< Of the server that accepted it.
    Time requests_until{};
    Time replies_until{};
    bool loses_commands = false;
    bool loses_replies = false;
    bool is_reset_when_used = false;
  };

  Connection*& current(core::Purpose purpose) { return current_.at(static_cast<std::size_t>(purpose)); }
  Time arrival(Time& previous);

  template <class Work>
  void to_server(Connection& connection, Work work);
  template <class Work>
  void to_client(Connection& connection, Work work);

  void answer_test(Connection& connection);
  void subscribe(Connection& connection);
  void hear(const std::string& message, const Rollback& rollback);
  void execute(Connection& connection, const std::shared_ptr<const core::Batch>& batch, core::NodeTime known_floor);
  core::BatchReply run(Server& server, const core::Batch& batch);
  void report_closed(Connection& connection);
  void on_closed(core::Purpose purpose, const core::Fault& fault);

  World& world_;
  Client& client_;
  Server* server_;
  core::Node node_;
  std::deque<Connection> connections_;
  std::array<Connection*, 3> current_{};
  Time partitioned_until_{};
  std::size_t commands_sent_ = 0;
  std::vector<Time> openings_;
  std::vector<Time> tests_;
};

}  // namespace redlock::sim
