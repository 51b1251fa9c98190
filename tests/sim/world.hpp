#pragma once

#include <deque>
#include <functional>

#include "protocol/config.hpp"
#include "protocol/grant_notice.hpp"
#include "redlock/options.hpp"
#include "sim/client.hpp"
#include "sim/conditions.hpp"
#include "sim/judge.hpp"
#include "sim/random.hpp"
#include "sim/server.hpp"

namespace redlock::sim {

struct Setup {
  core::Config config{.nodes = {"n0", "n1", "n2", "n3", "n4"}, .owner = "host:1"};

  bool has_old_stamps = true;  ///< As if clients had used the nodes for days.

  Duration latency = 1ms;  ///< One way.
  Duration jitter{};       ///< The most that is added to it.
  std::size_t stragglers_percent = 0;
  Duration straggler_delay{};  ///< The most that is added for those.

  Duration turn_delay{};  ///< From an input to the turn that takes it in.

  // These three take a safeguard away.

  /// Changes a batch, or the node's data, just before the node runs it.
  std::function<void(core::Batch&, testing::Keyspace&)> tamper{};
  /// Changes the replies to a batch on their way to a client. The judge sees the true ones.
  std::function<void(core::BatchReply&)> distort{};
  /// The same for the notice of a grant.
  std::function<void(core::GrantNotice&)> distort_grant{};

  /// Checks exclusion even where it is not promised, for a control.
  bool expects_exclusion_always = false;
};

/// Servers, clients and the network between them, on virtual time. A judge watches whatever is done with them.
class World {
 public:
  World(Setup settings, std::uint64_t seed, Tally& tally, bool tracing);

  Setup setup;
  Random random;
  Timeline timeline;
  Conditions conditions{*this};
  Judge judge;

  Time now() const { return timeline.now(); }
  std::size_t size() const { return servers_.size(); }
  Server& server(core::Node node) { return servers_[node]; }
  std::deque<Client>& clients() { return clients_; }
  Client& add_client(const Traits& traits = {}) { return clients_.emplace_back(*this, clients_.size(), traits); }

  // Both stop at a violation.

  void run_for(Duration span);
  /// Returns whether `done` came true within `limit`.
  bool run_until(const std::function<bool()>& done, Duration limit);

  /// With `silently`, as at a power cut, clients find out only when they next send.
  void stop(core::Node node, bool silently = false);
  void start(core::Node node, Disk disk);
  /// FLUSHALL, or with `by_swap` SWAPDB with an empty database.
  void flush(core::Node node, bool by_swap = false);
  /// A replica that has long been up takes the node's address, with what the node had at its last `save`.
  void promote_replica(core::Node node);
  /// A server that has long been up, and has never served a lock, takes the node's address.
  void cut_over(core::Node node);
  void roll_back(core::Node node);
  void delete_keys(core::Node node);
  void freeze(core::Node node, Duration span);
  void step_clock(core::Node node, Duration step);
  void step_node_clocks(Duration step);
  /// Steps the wall clock of every node and every client, those that start later included.
  void step_every_clock(Duration step);
  /// The right time, plus those steps.
  Duration wall_time() const { return start_of_world + now() + common_step_; }
  void set_speed(Duration time_per_set);

  Duration draw_delay();

 private:
  std::deque<Server> servers_;
  std::deque<Client> clients_;
  Duration common_step_{};
};

}  // namespace redlock::sim
