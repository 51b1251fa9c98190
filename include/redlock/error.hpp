#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>
#include <vector>

#include "redlock/export.hpp"
#include "redlock/holder.hpp"

namespace redlock {

/// Why a call failed. Converts to `std::error_code`.
enum class Errc {
  busy = 1,          ///< A quorum voted, and too few said yes: someone else holds the lock or is ahead in the queue.
  unavailable,       ///< No quorum voted in time. Nothing is known about the lock.
  cancelled,         ///< The caller's stop token fired.
  lost,              ///< The lease is no longer held.
  invalid_argument,  ///< The call can never succeed as written. Nothing was sent.
  misconfigured,     ///< Nodes need an operator: a wrong password, a replica, one server listed twice.
  overloaded,        ///< There are more calls than the nodes can answer in time, or 100,000 pending in the client.
  closed,            ///< The client was closed, or belongs to the parent of this forked process.
};

REDLOCK_API std::error_code make_error_code(Errc code) noexcept;

/// The enumerator's name, such as "busy".
REDLOCK_API const char* to_string(Errc code) noexcept;

/// What one node said, or why it said nothing.
struct NodeAnswer {
  std::string node;    ///< Its address, without credentials.
  std::string answer;  ///< For people to read. The wording may change.
};

/// A failure. Its text holds no password and no control character, so it is safe to log.
class Error {
 public:
  Error(Errc code, std::string message, std::vector<NodeAnswer> nodes = {},
        std::optional<std::chrono::milliseconds> retry_after = {}, std::shared_ptr<const Holder> holder = {})
      : code_(code),
        message_(std::move(message)),
        nodes_(std::move(nodes)),
        retry_after_(retry_after),
        holder_(std::move(holder)) {}

  [[nodiscard]] Errc code() const noexcept { return code_; }

  /// The cause and the remedy.
  [[nodiscard]] const std::string& message() const noexcept { return message_; }

  /// One entry per node, in the order of `Options::nodes`. Empty if the nodes had no part in the failure.
  [[nodiscard]] const std::vector<NodeAnswer>& nodes() const noexcept { return nodes_; }

  /// When the obstacle ends by itself, if that is known: the restart guard passes, or the holder's keys expire.
  [[nodiscard]] std::optional<std::chrono::milliseconds> retry_after() const noexcept { return retry_after_; }

  /// For `busy`: who holds the lock, and for how long yet. Of several readers, permits or names, it is one holder. It
  /// is unset if only earlier callers were in the way, or the nodes named no one holder.
  [[nodiscard]] std::optional<Holder> holder() const { return holder_ ? std::optional(*holder_) : std::nullopt; }

 private:
  Errc code_;
  std::string message_;
  std::vector<NodeAnswer> nodes_;
  std::optional<std::chrono::milliseconds> retry_after_;
  std::shared_ptr<const Holder> holder_;
};

/// A value, or the reason why there is none.
template <class T>
using Result = tl::expected<T, Error>;

}  // namespace redlock

template <>
struct std::is_error_code_enum<redlock::Errc> : std::true_type {};
