#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "redlock/client.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// One candidate's time as the leader. It is renewed while it lives, and resigns when it is destroyed.
///
/// Any thread may call any method. A moved-from term may only be assigned to or destroyed.
class REDLOCK_API Term {
 public:
  Term(Term&& other) noexcept;
  Term& operator=(Term&& other) noexcept;

  /// Resigns without blocking.
  ~Term();

  /// Above that of every earlier term. Send it with each write, so that a deposed leader is refused.
  [[nodiscard]] std::int64_t fence() const noexcept;

  /// What `Leader::token` reads during this term.
  [[nodiscard]] const std::string& token() const noexcept;

  /// Whether this candidate leads now. It does no I/O, and once false it stays false.
  [[nodiscard]] bool valid() const noexcept;

  /// Fires when it is time to stop leading, and before anyone else can be elected: on a loss, on resigning, and when
  /// the election's `stop` fires. Stop callbacks run on the thread that ends the term, which on a loss is as for
  /// `Lease::lost`. They must not throw. Slow stop callbacks on `lost()` do not delay this token.
  [[nodiscard]] std::stop_token ended() const noexcept;

  /// Fires only on a loss, before `ended()` does. If `stop` has ended the term and this token has not fired, the term
  /// still holds the lock and renews it, so work can drain until the term resigns or is destroyed.
  [[nodiscard]] std::stop_token lost() const noexcept;

  /// Ends the term, and lets the next candidate in. Fails as `Lease::release` does.
  [[nodiscard]] Result<void> resign();
  void async_resign(Callback<Result<void>> callback);

 private:
  friend class Election;
  friend struct detail::Access;
  struct State;
  Term(Lease lease, const std::stop_token& stop, std::stop_source end);

  std::shared_ptr<State> state_;
};

struct Leader {
  std::string token{};
  std::string host{};    ///< Empty if another library holds the name.
  std::int64_t pid = 0;  ///< Zero if another library holds the name.

  /// From the leader's `LockOptions`. It is whatever a node sent, so check or escape it before you use it.
  std::string payload{};
};

/// Picks one leader among all who campaign for a name: the holder of a fenced, renewed lease on it.
///
/// It is a small value with no state of its own. Every method is thread-safe, and callbacks run as a `Client`'s do.
/// A pending campaign keeps the client open, so end it with `stop` or `Client::close`.
class REDLOCK_API Election {
 public:
  /// `fenced` and `auto_renew` are always on. `stop` ends campaigns and watches, and fires `ended()` on terms.
  Election(const Client& client, std::string name, LockOptions options = {});

  /// Waits to be elected, in order of arrival, and waits out an outage. It has no limit unless the options set a
  /// `wait` or an `outage_wait`. Fails as `Client::acquire` does.
  [[nodiscard]] Result<Term> campaign() const;
  void async_campaign(Callback<Result<Term>> callback) const;

  /// Campaigns, calls `lead` on this thread, resigns when it returns, and campaigns again. `lead` should return once
  /// `ended()` fires. Succeeds when `stop` fires. A campaign that fails as `misconfigured` or `overloaded` is reported
  /// to the hooks and repeated every 500 ms, until `wait` has passed if that is set. Any other failure ends the run.
  [[nodiscard]] Result<void> run(Callback<Term&> lead) const;

  /// The same without a thread: hands each term to `on_elected`, and campaigns again when it has ended.
  void async_run(Callback<Term> on_elected, Callback<Result<void>> callback) const;

  /// Returns the candidate whose token is on a quorum of the nodes, if there is one. The answer can be stale by the
  /// time it arrives, so use it to route or to report, and never to decide whether to lead. Fails with `unavailable`,
  /// `misconfigured`, `invalid_argument`, `overloaded` or `closed`.
  [[nodiscard]] Result<std::optional<Leader>> leader() const;
  void async_leader(Callback<Result<std::optional<Leader>>> callback) const;

  /// Calls `on_change` on this thread with the leader, or with none, and again at each change until `stop` fires. The
  /// nodes announce changes, and a poll each second finds the rest. In an outage it reports no leader once the last
  /// known leader's lease would have expired. As with `leader`, a report can be stale, and a term that begins and ends
  /// between two readings is missed. Succeeds when `stop` fires, and otherwise fails only with `invalid_argument` or
  /// `closed`.
  [[nodiscard]] Result<void> watch(Callback<std::optional<Leader>> on_change) const;

  /// The same without a thread. The calls of `on_change` never overlap.
  void async_watch(Callback<std::optional<Leader>> on_change, Callback<Result<void>> callback) const;

 private:
  bool should_retry(const Result<Lease>& lease) const;
  Result<Term> begin_term(Result<Lease> lease) const;

  Client client_;
  std::string name_;
  LockOptions options_;
};

}  // namespace redlock
