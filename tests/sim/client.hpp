#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "protocol/engine.hpp"
#include "sim/call.hpp"
#include "sim/link.hpp"

namespace redlock::sim {

struct Traits {
  Clock clock{.offset = 1000s};
  bool listens = true;         ///< False stands for an ACL without channels.
  bool ignores_guard = false;  ///< For this client alone.
};

/// A process with the shipped engine in it. Like the real driver it works in turns: it takes in all that has arrived,
/// then sends. So calls made at one instant share batches.
class Client {
 public:
  Client(World& world, std::size_t number, const Traits& traits);

  // Calls. One that is made after a close or a crash never starts.

  Call& acquire(protocol::Request request, std::function<void(Call&)> on_end = {});
  Call& extend(const Call& lease, Millis ttl);
  Call& release(Call& lease);
  Call& wait_ready(Millis timeout);
  Call& close();
  void cancel(const Call& call);

  void pause(Duration span);
  void crash();

  std::size_t number() const { return number_; }
  const std::string& name() const { return name_; }
  const std::string& wake_channel() const { return wake_channel_; }
  const Traits& traits() const { return traits_; }
  bool takes_calls() const { return alive_ && !closing_; }
  const std::deque<Call>& calls() const { return calls_; }
  protocol::Instant now() const;
  protocol::Engine& engine() { return engine_; }
  Link& link(protocol::Node node) { return links_[node]; }

  /// Runs `input` in the client's next turn.
  void post(std::function<void()> input);

 private:
  Call& submit(Millis allowed, std::function<void(Call&)> start);
  void take_turn();
  void send_batches();
  void set_alarm();
  void end(Call& call);
  void set_validity(Call& lease, protocol::Instant until) const;

  void carry_out(protocol::Granted& action);
  void carry_out(protocol::Refused& action);
  void carry_out(protocol::Renewed& action);
  void carry_out(protocol::RenewalFailed& action);
  void carry_out(protocol::Lost& action);
  void carry_out(protocol::Finished& action);
  void carry_out(protocol::NodeChanged& action);
  void carry_out(protocol::Reconnect& action);

  World& world_;
  std::size_t number_;
  std::string name_;
  Traits traits_;
  protocol::Engine engine_;
  std::string wake_channel_;
  std::deque<Link> links_;
  std::deque<Call> calls_;  ///< By id.
  std::vector<std::function<void()>> inbox_;
  Time paused_until_{};
  Time alarm_ = Time::max();
  bool turn_is_due_ = false;
  bool closing_ = false;
  bool alive_ = true;
};

}  // namespace redlock::sim
