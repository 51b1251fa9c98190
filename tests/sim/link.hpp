#pragma once

#include <deque>
#include <memory>

#include "protocol/messages.hpp"
#include "sim/server.hpp"

namespace redlock::sim {

class Client;
class World;

/// One client's way to one server. It does what `redis::Link` does, over connections that keep order as TCP does.
class Link {
 public:
  Link(World& world, Client& client, protocol::Node node);

  /// Does nothing if there is a connection, or a try for one.
  void connect();
  void send(const std::shared_ptr<const protocol::Batch>& batch);

  /// Closes the client's end for good. What it has sent still runs.
  void hang_up();
  void on_server_stopped();

  // Faults. They apply to what is sent from now on.

  /// Nothing passes for `span`, in either direction or on a new connection.
  void partition(Duration span);
  /// The commands of this connection wait for `span`, also if it is reset in the meantime.
  void stall(Duration span);
  /// This connection's commands run, but no reply comes any more.
  void lose_replies();
  /// The client loses the connection and makes a new one. Commands on their way are lost, or run late.
  void reset(bool loses_commands);

  std::size_t commands_sent() const { return commands_sent_; }

 private:
  struct Connection {
    int run = -1;  ///< Of the server that accepted it.
    Time requests_until{};
    Time replies_until{};
    Time notices_until{};
    bool loses_commands = false;
    bool loses_replies = false;
    bool checking = false;
  };

  Time arrival(Time& previous);

  template <class Work>
  void to_server(Connection& connection, Work work);
  template <class Work>
  void to_client(Connection& connection, Time& previous, Work work);

  void check_up(Connection& connection, bool handshake);
  void keep_checking(Connection& connection);
  void subscribe(Connection& connection);
  void on_replies(Connection& connection, const protocol::Batch& batch, const std::vector<protocol::Reply>& replies);
  void report_closed(Connection& connection);
  void on_closed();

  World& world_;
  Client& client_;
  Server& server_;
  protocol::Node node_;
  std::deque<Connection> connections_;
  Connection* current_ = nullptr;
  Time partitioned_until_{};
  std::size_t commands_sent_ = 0;
};

}  // namespace redlock::sim
