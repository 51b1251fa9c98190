#include "protocol/trouble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/assert.hpp"
#include "base/text.hpp"
#include "redlock/stats.hpp"

namespace redlock::core {
namespace {

struct Explanation {
  Trouble trouble;
  NodeState state;  ///< That of a node whose handshake shows this. Callers wait for one that is only down.
  std::string_view cause;
  std::string_view remedy;
};

constexpr NodeState misconfigured_node = NodeState::misconfigured;
constexpr NodeState down_node = NodeState::down;

// "{0}" stands for the detail.
constexpr auto explanations = std::to_array<Explanation>({
    {Trouble::sentinel, misconfigured_node,
     "it is a Sentinel, whose failover can promote a replica that lacks a lock, and so grant it twice",
     "run three or five independent masters with no replicas, and list those"},
    {Trouble::cluster, misconfigured_node,
     "it runs in cluster mode, which keeps a key on one master and can lose it in a failover",
     "run three or five independent masters with cluster-enabled no, and list those"},
    {Trouble::replica, misconfigured_node, "it is a replica", "list independent masters only"},
    {Trouble::too_old, misconfigured_node, "it is Redis {0}, which lacks commands that locks need",
     "upgrade it to Redis 6.2 or later, or to Valkey"},
    {Trouble::proxy, misconfigured_node, "its INFO has no run_id, role or uptime, so it is a proxy or no Redis server",
     "give the master's own address"},
    {Trouble::not_redis, down_node, "its answer to {0} is not one that Redis gives", "check the address"},
    {Trouble::duplicate, misconfigured_node, "it is the same server as {0} (a duplicate run_id)",
     "list each server once"},
    {Trouble::evicts, misconfigured_node, "it may evict locks (maxmemory-policy {0})",
     "set the policy to noeviction, or set allow_eviction"},

    {Trouble::needs_password, misconfigured_node, "it needs a password (NOAUTH)",
     "add one to its address, or give a password file"},
    {Trouble::wrong_password, misconfigured_node, "authentication failed (WRONGPASS)",
     "correct the user or the password. A restart forgets a user that ACL SAVE did not store"},
    {Trouble::takes_no_password, misconfigured_node, "authentication failed, as it takes no password",
     "remove the password, or set one on the server"},
    {Trouble::takes_no_user, misconfigured_node, "it takes no user name, so it is a proxy or older than Redis 6",
     "give the address of a master with Redis 6.2 or later"},
    {Trouble::protected_mode, misconfigured_node, "it runs in protected mode, and takes no remote clients (DENIED)",
     "give it an ACL or a password"},
    {Trouble::no_such_database, misconfigured_node, "it refused SELECT, as it has no such database",
     "correct the number in its address"},
    {Trouble::lacks_command, misconfigured_node,
     "it does not know {0}, so it is a proxy, is older than Redis 6.2, or has had commands renamed",
     "give the address of a master that has every command"},
    {Trouble::denies_command, misconfigured_node, "it refused a command (NOPERM)",
     "check the user's ACL, and allow {0}"},
    {Trouble::denies_a_script_command, misconfigured_node, "it refused a command inside a script",
     "check the user's ACL, and allow what redlock doctor names"},
    {Trouble::denies_keys, misconfigured_node, "it refused a key (NOPERM)",
     "check the user's ACL, which must cover every name and the side keys ~{0}*. If it allows one prefix "
     "only, make that the key_prefix"},
    {Trouble::denies_channel, misconfigured_node, "it refused a channel (NOPERM)",
     "check the user's ACL, and allow &{0}wake:*"},
    {Trouble::denies_info, misconfigured_node, "it refuses INFO, which the restart guard needs",
     "add +info to the user's ACL, or turn restart_guard off"},

    {Trouble::full, down_node, "it is full (OOM), and takes no new locks",
     "raise its maxmemory, or move other data off it"},
    {Trouble::loading, down_node, "it is loading its data (LOADING)", "wait for that to end"},
    {Trouble::busy, down_node, "it is running a long script (BUSY)", "wait, or end that with SCRIPT KILL"},
    {Trouble::cannot_save, down_node, "it cannot write to its disk (MISCONF)",
     "give it space and rights there, or turn persistence off"},
    {Trouble::lacks_replicas, down_node, "it waits for replicas (NOREPLICAS)", "set min-replicas-to-write to 0"},
    {Trouble::too_many_clients, down_node, "it is too busy for another client",
     "raise its maxclients, or close idle connections"},
    {Trouble::wrong_type, down_node, "one of the side keys holds other data (WRONGTYPE)",
     "find what else writes under {0}"},
    {Trouble::login_failed, down_node, "it answered AUTH with an error that is not about the password",
     "look at its log, since the error could quote the password and is not shown"},
    {Trouble::other_error, down_node, "it gave an error ({0})", "look at its log"},
});

}  // namespace

Fault fault_of(Trouble trouble, std::string_view detail) {
  const auto* const row = std::ranges::find(explanations, trouble, &Explanation::trouble);
  REDLOCK_ASSERT(row != explanations.end());
  const std::string shown = printable(detail);
  return {.cause = fmt::format(fmt::runtime(row->cause), shown) + ": " + fmt::format(fmt::runtime(row->remedy), shown),
          .misconfigured = row->state == NodeState::misconfigured};
}

}  // namespace redlock::core
