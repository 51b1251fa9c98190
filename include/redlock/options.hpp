#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "redlock/error.hpp"
#include "redlock/events.hpp"
#include "redlock/expiry.hpp"
#include "redlock/export.hpp"

namespace redlock {

/// A `wait` with no end.
inline constexpr std::chrono::milliseconds forever = std::chrono::milliseconds::max();

/// For `rediss://` nodes. The chain and the host name are always verified. The files are PEM, and are read again at
/// each connection, so certificates rotate without a restart.
struct TlsOptions {
  std::string ca_file{};      ///< The authorities to trust. Empty means the system's.
  std::string cert_file{};    ///< The client's certificate, if the nodes ask for one.
  std::string key_file{};     ///< Its private key, unencrypted. Empty means that it is in `cert_file`.
  std::string server_name{};  ///< The name to send and to verify. Empty means each node's host.
};

/// An empty member leaves the one in the node's address in force.
struct Credentials {
  std::string user{};
  std::string password{};
};

/// Asked before each connection to `node`, so credentials rotate without a restart. It may block. It runs on threads
/// of its own, several at once, and can outlast the client: let it own what it captures.
using CredentialSource = std::function<Result<Credentials>(const std::string& node)>;

/// Reads the password from a file of one line. Name the user in the address: `redis://user:@host`.
REDLOCK_API CredentialSource password_file(std::string path);

/// Runs a task later, on a thread of your choice. It is called from the library's thread, so it must be thread-safe.
/// Destroying a task that has not run, or throwing, releases the lease in it. If a task is kept and never run, its
/// lease is renewed until `max_hold`, or until the client closes.
using Executor = std::function<void(std::function<void()>)>;

/// The settings of a client. All clients of a lock must agree on `nodes`, `key_prefix`, `max_ttl` and `expiry`.
struct Options {
  /// From 1 to 64 independent Redis masters: `redis://[[user]:password@]host[:port][/db]`, `rediss://...`,
  /// `unix:///path` or `host:port`. An entry may hold several, separated by commas, semicolons or white space.
  /// docs/settings.md has the forms of other clients, which are read too.
  std::vector<std::string> nodes{};

  /// Goes before every key and channel. With none, the lock excludes other Redlock libraries that use the same name.
  std::string key_prefix{};

  /// How long each request to the nodes waits for a quorum to answer. A slow minority is never waited for. The time to
  /// connect is not counted: a call gives a new client's connections, or those that replace dropped ones, up to 4 s
  /// more, or twice `node_timeout` if that is longer.
  std::chrono::milliseconds node_timeout{500};

  /// The most by which any two clocks differ in rate. This share of each TTL, and 2 ms, is not counted as valid.
  double drift_factor = 0.01;

  /// The longest TTL of any client, at most 24 hours. It is also how long a node must be watched before it votes.
  std::chrono::milliseconds max_ttl{60'000};

  /// Keeps a node from voting until clients have watched it for `max_ttl`, since it may have forgotten locks. Off is
  /// safe only for nodes that fsync every write, and are never flushed, restored or replaced.
  bool restart_guard = true;

  /// Lets a node vote although it may evict keys. An evicted lock can be granted twice.
  bool allow_eviction = false;

  TlsOptions tls{};

  /// Where callbacks and hooks run. Empty means one thread that the client owns. Whatever the executor refers to, such
  /// as an event loop, may be destroyed once `close()` has returned outside a callback, provided that no `async_` call
  /// follows. Otherwise it must outlive the client and every lease.
  Executor executor{};

  /// Hears of every grant, refusal, release, hand-over, failed renewal, loss and change in a node, and of clients that
  /// disagree.
  std::function<void(const Event&)> on_event{};

  /// Hears, as one line each, of what an operator should know: losses, failed renewals, changes in a node, stays, and
  /// clients that disagree.
  std::function<void(LogLevel, std::string_view)> on_log{};

  CredentialSource credentials{};

  /// How the client decides that a dead holder's lease is over.
  Expiry expiry = Expiry::confirmed;

  /// The defaults, overridden by those of these variables that are set and not empty: REDLOCK_NODES,
  /// REDLOCK_KEY_PREFIX, REDLOCK_NODE_TIMEOUT, REDLOCK_MAX_TTL, REDLOCK_EXPIRY, REDLOCK_RESTART_GUARD,
  /// REDLOCK_ALLOW_EVICTION, REDLOCK_PASSWORD_FILE, REDLOCK_TLS_CA_FILE, REDLOCK_TLS_CERT_FILE, REDLOCK_TLS_KEY_FILE
  /// and REDLOCK_TLS_SERVER_NAME. Quotes around a value are dropped, but not those of REDLOCK_KEY_PREFIX. A value that
  /// cannot be read gives `invalid_argument`.
  [[nodiscard]] REDLOCK_API static Result<Options> from_env();
};

/// The settings of one acquire.
struct LockOptions {
  /// How long the keys outlive a holder that dies. The default is 30 s, or `max_ttl` if that is less.
  std::optional<std::chrono::milliseconds> ttl{};

  /// How long to queue for the lock, and to wait for a quorum of nodes. Zero means one try. A new client may stay
  /// past it: see `Expiry::confirmed`.
  std::chrono::milliseconds wait{0};

  /// Gives the lease a fence. Shared locks and permits have none.
  bool fenced = false;

  /// Renews the lease every third of `ttl`.
  bool auto_renew = true;

  /// Ends the lease this long after the grant, so that hung work cannot hold the lock for ever.
  std::optional<std::chrono::milliseconds> max_hold{};

  /// How long before its validity ends a lease is declared lost: the holder's time to stop. The default is ttl/10.
  std::optional<std::chrono::milliseconds> stop_margin{};

  /// Cancels the call. It has no effect on a lease that was granted.
  std::stop_token stop{};

  /// Up to 1 KiB of the caller's own, such as a trace id, for the events and log lines of this call and its lease. It
  /// never leaves the process.
  std::string context{};

  /// Up to 1 KiB of any bytes that the nodes keep for as long as the lease. `Holder` and `Leader` return it.
  std::string payload{};

  /// Ends the call with `unavailable` once it has been without a quorum for this long, however much of `wait` is left.
  /// A node counts as gone while it has not answered or is connecting, so keep this above a round trip. With zero, a
  /// node that has not answered yet gets `node_timeout` and the time to connect, and nodes that are down or guarded are
  /// not waited for. If nodes freeze or give only errors, the call can take up to a quarter longer to fail.
  std::optional<std::chrono::milliseconds> outage_wait{};
};

/// Reads "250ms", "1.5m", "1h30m" or "10 seconds". A bare number is seconds. The units go from ns to weeks, and the
/// result is rounded to a millisecond, but never down to zero. Anything else gives `invalid_argument`.
[[nodiscard]] REDLOCK_API Result<std::chrono::milliseconds> parse_duration(std::string_view text);

}  // namespace redlock
