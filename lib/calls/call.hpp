#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

#include "base/clock.hpp"
#include "base/task.hpp"
#include "calls/machine.hpp"
#include "group/round.hpp"
#include "protocol/config.hpp"
#include "redlock/callback.hpp"
#include "redlock/error.hpp"

namespace redlock::core {

class Dispatcher;
class NodeGroup;
struct GrantNotice;
enum class Lane;

/// A machine that talks to the nodes for a caller. The same object goes into the engine, does the work, and comes out
/// with the result. Running it as a task passes that result to its callback.
class Call : public Machine, public RoundOwner, public Task {
 public:
  /// If this is set when the call is submitted, the call ends at once.
  std::optional<Error> error;

  // These are for whoever drives the engine. The core never looks at them.
  void* caller = nullptr;
  bool is_refused = false;
  std::stop_token stop;
  std::shared_ptr<void> on_stop;

  void close() override;

  /// Does nothing if the call has ended.
  void cancel();

  /// Ends the call, and hands it out at the end of the turn.
  void finish(std::optional<Error> failure = {});

  /// Whether the call has begun a stay, and so may outlast its wait.
  virtual bool has_stayed() const { return false; }

  /// A node has published one of this call's tickets.
  virtual void on_notice(Node /*node*/) {}

  /// That message has also said that the node has granted a claim. `on_notice` follows.
  virtual void on_grant_notice(Node /*node*/, const GrantNotice& /*notice*/) {}

  void on_reply(Round& round, Node node, Reply&& reply) override;
  void on_agreement() final { wake(); }
  void on_interrupted() final { wake(); }

  void run() override {}

  /// Whether the call must be run or dropped once it has ended.
  virtual bool needs_delivery() const { return false; }

  /// For a call that has failed: all that is needed to tell its caller. That takes less memory than the call.
  virtual Callback<const Error&> take_error_callback() { return {}; }

 protected:
  explicit Call(Dispatcher& dispatcher);

  /// Called once `error` is final, also for a call that never began.
  virtual void on_finished() {}

  Instant now() const { return clock_.now(); }
  const Config& config() const;

  // Each of these makes the call advance: at once, at that time, or at that time or the next change in the nodes.
  void wake();
  void wake_at(Instant at);
  void wait_for_nodes_until(Instant at);

  void wait_for_nodes_or_fail(Result<Instant> until) {
    until ? wait_for_nodes_until(*until) : finish(std::move(until.error()));
  }

  /// If a quorum is connecting and `deadline` has not come, it makes the call advance at the next change, and says so.
  bool waits_for_connections(Instant deadline);

  /// Whether the call may send now. If not, it advances when there is room. It gives up once too little time is left
  /// for the nodes to answer by `deadline`.
  bool enter_window(Lane lane, Instant deadline);

  /// Leaves the last round, sends the command, and advances at its replies.
  void start_round(Command command, NodeSet to);
  void leave_round();

  /// When the round has had its time, or the call, which ends at `deadline`.
  Instant end_of_round(Instant deadline) const;

  /// For a round in which a quorum has voted, but which is still open: until when the other voters are waited for.
  Instant wait_for_others_until();

  /// Whether the round lacks a quorum only because the call waited for room, and so left the nodes less than
  /// `node_timeout`. No node is then at fault.
  bool was_cut_short() const;

  /// The error for a round in which no quorum has voted.
  Error why_no_quorum() const;

  virtual void give_up_for_lack_of_room();

  Dispatcher& dispatcher_;
  NodeGroup& nodes_;
  const Clock& clock_;
  std::shared_ptr<Round> round_;
  bool waited_for_room_ = false;

 private:
  void on_retired() final;

  WaitingPlace place_{*this};
};

/// A call whose result is a `T`.
template <class T, class Base = Call>
class CallFor : public Base {
 public:
  using Base::Base;
  using Value = T;

  Callback<Result<T>> callback;

  /// Once, after the call has come out of the engine.
  Result<T> take_result() { return this->error ? tl::unexpected(std::move(*this->error)) : take_value(); }

  bool needs_delivery() const override { return static_cast<bool>(callback); }

  void run() override {
    Callback<Result<T>> taken = std::move(callback);
    Result<T> result = take_result();
    if (taken) {
      taken(std::move(result));
    }
  }

  void drop() override { callback = {}; }

  Callback<const Error&> take_error_callback() override {
    if (!callback) {
      return {};
    }
    return [taken = std::move(callback)](const Error& failure) mutable { taken(tl::unexpected(failure)); };
  }

 protected:
  /// Runs on the thread that takes the result, so it must not touch the engine.
  virtual Result<T> take_value() = 0;
};

class VoidCall : public CallFor<void> {
 protected:
  explicit VoidCall(Dispatcher& dispatcher) : CallFor(dispatcher) {}
  Result<void> take_value() override { return {}; }
};

/// A call that runs a function on the engine's thread, and ends at once.
class FunctionCall final : public VoidCall {
 public:
  FunctionCall(Dispatcher& dispatcher, std::function<void()> function)
      : VoidCall(dispatcher), function_(std::move(function)) {}

  void advance() override {
    function_();
    finish();
  }

 private:
  std::function<void()> function_;
};

}  // namespace redlock::core
