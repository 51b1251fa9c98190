#pragma once

#include <string>
#include <string_view>

namespace redlock::core {

/// Why a connection ended, or could not be opened.
struct Fault {
  std::string cause{};         ///< It ends with the remedy.
  bool misconfigured = false;  ///< Trying again cannot help until an operator acts.
};

/// The reply of a node that did not run a command, or may not have.
struct Failure {
  enum class Kind {
    unloaded,   ///< The node had lost its scripts and ran nothing. The command may be sent again.
    read_only,  ///< The node has become a replica.
    denied,     ///< The node's ACL or its settings refuse the command.
    other,      ///< The command may have run, in whole or in part.
  };

  Kind kind = Kind::other;
  std::string cause{};  ///< Printable, and with the remedy. Empty for `unloaded`.

  std::string describe() const { return kind == Kind::unloaded ? "it keeps losing its scripts" : cause; }
  Fault as_fault() const { return {.cause = cause, .misconfigured = kind == Kind::denied}; }
};

/// All that a server can be, or say, that keeps it from voting. The comments give the detail that each one takes.
enum class Trouble {
  // What it is.
  sentinel,
  cluster,
  replica,
  too_old,  ///< Its version.
  proxy,
  not_redis,  ///< The command that it answered.
  duplicate,  ///< The earlier address.
  evicts,     ///< The policy.

  // What it lets this client do.
  needs_password,
  wrong_password,
  takes_no_password,
  takes_no_user,
  protected_mode,
  no_such_database,
  lacks_command,   ///< The command.
  denies_command,  ///< The rights to add.
  denies_a_script_command,
  denies_keys,     ///< The side prefix.
  denies_channel,  ///< The side prefix.
  denies_info,

  // What can end by itself.
  full,
  loading,
  busy,
  cannot_save,
  lacks_replicas,
  too_many_clients,
  wrong_type,  ///< The side prefix.
  login_failed,
  other_error,  ///< The node's own words.
};

/// The handshake, the lock calls and the diagnosis all explain a trouble with this.
Fault fault_of(Trouble trouble, std::string_view detail = {});

}  // namespace redlock::core
