#pragma once

#include <deque>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "admin/next_change.hpp"
#include "engine/engine.hpp"
#include "sim/call.hpp"
#include "sim/link.hpp"

namespace redlock::sim {

struct Traits {
  Clock clock{.offset = 1000s};
  bool listens = true;         ///< False stands for an ACL without channels.
  bool ignores_guard = false;  ///< For this client alone.
  Duration wall_error{};       ///< By how much its wall clock is ahead.
  Duration distance{};         ///< What it adds to the world's latency, each way.
  bool first_release = false;  ///< It knows no record, stamp or note, and its guard goes by `run_id` and uptime.

  // These replace the world's settings.
  std::optional<Expiry> expiry{};
  std::optional<Millis> max_ttl{};
};

/// A process with the shipped engine in it. Like the I/O thread it works in turns: it takes in all that has arrived,
/// then sends. So calls made at one instant share batches.
class Client {
 public:
  Client(World& world, std::size_t number, const Traits& traits);

  // Calls. One that is made after a close or a crash never starts.

  Call& acquire(core::Request request, std::function<void(Call&)> on_end = {});
  Call& extend(const Call& lease, Millis ttl);
  Call& release(Call& lease);
  /// `source` is a lease of this client to detach or downgrade, or any client's detach to adopt or renew.
  Call& hand_over(core::Handover::Goal goal, Call& source, std::function<void(Call&)> on_end = {});
  /// Ends at the next change that the watcher has not been told of.
  Call& watch(std::shared_ptr<admin::WatchState> watcher, std::function<void(Call&)> on_end = {});
  /// Runs a `PartitionWorker` until it is cancelled or fails.
  Call& work(core::Request partition);
  /// Ends with the lease of that worker's next partition, for which `end` will fire.
  Call& next_gain(const Call& worker, std::stop_source end, std::function<void(Call&)> on_end);
  Call& wait_ready(Millis timeout);
  Call& close();
  /// An operator's call. Only one of a single step has a deadline.
  Call& query(std::shared_ptr<core::Call> query, int steps);
  void cancel(const Call& call);

  void pause(Duration span);
  void crash();
  void step_wall_clock(Duration step);

  std::size_t number() const { return number_; }
  const std::string& name() const { return name_; }
  const std::string& wake_channel() const { return wake_channel_; }
  const Traits& traits() const { return traits_; }
  const core::Config& config() const { return engine_.config(); }
  Expiry expiry() const { return engine_.config().expiry; }
  bool takes_calls() const { return alive_ && !closing_; }
  bool has_closed() const { return has_closed_; }
  const std::deque<Call>& calls() const { return calls_; }
  /// The calls that have not ended, and those whose lease is held.
  const std::vector<Call*>& active() const { return active_; }
  /// Only a world that traces keeps it.
  const std::vector<std::string>& log() const { return log_; }
  core::Instant now() const;
  core::Engine& engine() { return engine_; }
  core::Dispatcher& dispatcher() { return engine_.dispatcher(); }
  Link& link(core::Node node) { return links_[node]; }

  /// Runs `input` in the client's next turn.
  void post(std::function<void()> input);

 private:
  Call& submit(Millis allowed, std::function<std::shared_ptr<core::Call>(Call&)> make);
  Duration wall_time() const;
  void take_turn();
  void note_connecting();
  void follow_leases(const core::Turn& turn);
  void end(Call& call);
  void grant(Call& call);
  void keep_detached(Call& call);
  void carry_out(const core::Turn& turn);
  void set_timer();
  void set_validity(Call& call) const;

  World& world_;
  std::size_t number_;
  std::string name_;
  Traits traits_;
  core::Engine engine_;
  std::string wake_channel_;
  std::deque<Link> links_;
  std::deque<Call> calls_;  ///< By id.
  std::vector<Call*> active_;
  std::vector<std::string> log_;
  std::vector<std::function<void()>> inbox_;
  Time paused_until_{};
  Time timer_ = Time::max();
  bool turn_is_due_ = false;
  bool closing_ = false;
  bool has_closed_ = false;
  bool alive_ = true;
};

}  // namespace redlock::sim
