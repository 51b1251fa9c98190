#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "calls/call.hpp"
#include "locks/stay.hpp"
#include "waiting/outage.hpp"

namespace redlock::core {

class Holding;

/// A call that needs a quorum's votes for a bid within its `wait`: an acquire, or a hand-over.
class LockCall : public Call, public Listed<FailsInOutage> {
 public:
  /// Once the call has ended without an error, this is the lease. Whoever takes it must `claim` its state.
  std::shared_ptr<Holding> take_lease() { return std::move(attempt_); }

  void begin() override;
  bool has_stayed() const override { return stay_ && stay_->has_begun(); }

  Instant arrival() const { return arrival_; }
  void fail_in_outage(Error failure);

 protected:
  explicit LockCall(Request request)
      : waits_(request.wait > Millis::zero()), is_fenced_(request.fenced), request_(std::move(request)) {}

  void on_finished(Context& context) override;

  /// Whether the call has a `wait`, or stays.
  bool waits() const { return waits_; }
  bool is_fenced() const { return is_fenced_; }

  /// Whether a quorum can be asked now. If not, the call advances when that may have changed, or has failed.
  bool can_ask_nodes();
  void wait_for_nodes_or_fail(bool lacks_only_time);

  Stay& stay();
  bool stays_for_records() const { return stay_ && stay_->is_for_records(); }

  /// Makes the call wait until then, and gives it `node_timeout` from there.
  void stay_until(Instant end);

  /// Called once, if the call has no `wait` and stays.
  virtual void on_began_to_wait() {}

  /// Each attempt has a fresh token, so that a late clean-up of one cannot delete the keys of the next. It has a
  /// `Holding` of its own too, since that clean-up still needs the old one.
  void draw_token();

  /// Adds the attempt's bid, ttl and promise to the command, and starts its round.
  void send_attempt(Command command, NodeSet to);

  /// From then on, a lease that the round won would be lost at once.
  Instant useless_at() const;

  /// Sends the release of the latest attempt to every node that may have something of this call.
  void clean_up_attempts(Context& context);

  /// Counts the call as an acquire that has ended.
  void report_acquire(Context& context, bool contended, std::string_view previous_token = {});

  Instant arrival_;
  Instant wait_until_;
  Instant deadline_;  ///< Handshakes and instant retries all end by this.

  std::shared_ptr<Holding> attempt_;  ///< The latest one, from `begin` on. Its token is empty until it has been sent.
  NodeSet touched_;                   ///< The nodes that may have a key or a ticket of this call.

 private:
  void make_first_attempt();
  bool stay_for_guard();

  bool waits_;
  const bool is_fenced_;
  std::optional<Request> request_;  ///< Empty once the first attempt has been made from it.
  std::unique_ptr<Stay> stay_;      ///< Made when it is first needed, since few calls stay.
};

}  // namespace redlock::core
