#pragma once

#include <memory>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "client/inbox.hpp"
#include "client/lease_state.hpp"
#include "client/telemetry.hpp"
#include "client/transport.hpp"
#include "client/worker.hpp"
#include "protocol/engine.hpp"

namespace redlock::client {

/// The I/O thread: feeds calls and time to the engine, and carries out what it asks for. It runs no user code.
class Driver {
 public:
  static constexpr std::size_t max_pending_calls = 100'000;

  Driver(const protocol::Config& config, Transport& transport, std::shared_ptr<Hooks> hooks);

  /// Returns once a `CloseCall` has ended.
  void run(Inbox& inbox, Worker& callbacks, Worker& signals);

  // For calls.

  protocol::Engine& engine() { return engine_; }
  Transport& transport() { return transport_; }
  Telemetry& telemetry() { return telemetry_; }
  protocol::Instant now() const { return now_; }
  const auto& leases() const { return leases_; }
  Stats stats() const;

  void finish(protocol::Id call, std::optional<Error> error = {});
  void poll_each_turn(protocol::Id call) { polled_.push_back(call); }
  bool is_held(protocol::Id lease) const;
  void forget(protocol::Id lease) { leases_.erase(lease); }
  void close(protocol::Id call);
  void stop() { stopped_ = true; }

 private:
  void accept(std::unique_ptr<Call> call);
  protocol::Instant poll_all();
  void unblock(bool failed_too);
  void post_user_code(Worker& callbacks, Worker& signals);
  void carry_out_all();
  void carry_out(protocol::Granted& action);
  void carry_out(protocol::Refused& action);
  void carry_out(protocol::Renewed& action);
  void carry_out(protocol::RenewalFailed& action);
  void carry_out(protocol::Lost& action);
  void carry_out(protocol::Finished& action);
  void carry_out(protocol::NodeChanged& action);
  void carry_out(protocol::Reconnect& action);

  Transport& transport_;
  protocol::Instant now_;
  protocol::Engine engine_;
  Telemetry telemetry_;
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<protocol::Id, std::unique_ptr<Call>> calls_{&pool_};
  std::pmr::unordered_map<protocol::Id, std::shared_ptr<LeaseState>> leases_{&pool_};
  std::vector<protocol::Id> polled_;
  protocol::Id last_id_ = 0;
  std::size_t load_ = 0;
  std::vector<std::unique_ptr<Call>> unblocked_;
  std::vector<Task> completions_;
  std::vector<Task> losses_;
  bool stopped_ = false;
};

}  // namespace redlock::client
