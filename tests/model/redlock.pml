/* The lock protocol on one name, with three nodes and two clients. checks.sh gives the bounds of each search.
 *
 * Each abstraction keeps the case that is worst for exclusion, and is explained where it is made. Throughout, time
 * passes in whole ticks, and monotonic clocks do not drift. A refusal is the same as a lost command. A lost lease, or a
 * dead holder's, counts until its validity ends. An old disk also stands for a promoted replica.
 *
 * The model leaves out a stamp that comes back within one run of a server, as after a second SWAPDB, and command
 * counters that are reset: the expiry suite tests those. It also leaves out a witness that is judged on a health reply
 * from before its stamp was dated, clients that disagree, and any progress beyond goals.pml.
 *
 * Every step is one d_step, and no process has a state of its own. A process only stands for its node, round or client.
 */

#include "bounds.pml"
#include "rules.pml"
#include "state.pml"
#include "symmetry.pml"
#include "goals.pml"
#include "lease.pml"
#include "record.pml"
#include "stamp.pml"
#include "faults.pml"
#include "time.pml"

#define STEP(condition, action) d_step { (condition) -> action; clear_scratch(); sort_nodes() }

/* Each block of processes starts at a multiple of NODES, so these cover every combination once. */
#define this_node (_pid % NODES)
#define this_round (_pid / NODES % ROUNDS)
#define link_client (_pid / NODES % CLIENTS)
#define this_client (_pid % CLIENTS)

/* A command that was ever sent may run at any later time, in any order, more than once, or never. */
active [NODES * ROUNDS] proctype commands() {
  do
#if PLAIN_ACQUIRES || MODE == CLASSIC
  :: STEP(can_set_key(this_node, this_round), set_key(this_node, this_round))
#endif
#if PLAIN_ACQUIRES && MODE != CLASSIC
  :: STEP(can_set_record(this_node, this_round), set_record(this_node, this_round))
#endif
  :: STEP(can_renew(this_node, this_round), renew(this_node, this_round))
  :: STEP(can_release(this_node, this_round), release(this_node, this_round))
#if MODE != CLASSIC
  :: STEP(can_claim(this_node, this_round), claim(this_node, this_round))
  :: STEP(can_drop(this_node, this_round), drop(this_node, this_round))
#endif
#if HAS_DEADLINES
  :: STEP(can_lower(this_node, this_round), lower(this_node, this_round))
#endif
#if WIPES > 0
  :: STEP(awaits_stamp(this_node, this_round), read_stamp(this_node, this_round))
#endif
  od
}

#if WIPES > 0 || FIRST_USE
active [NODES * CLIENTS] proctype health_checks() {
  do
  :: STEP(can_check(this_node, link_client), check(this_node, link_client, false, false))
#if READS_DATES
  :: STEP(can_weigh(this_node, link_client), check(this_node, link_client, true, false))
  :: STEP(can_weigh(this_node, link_client), check(this_node, link_client, false, true))
  :: STEP(can_weigh(this_node, link_client), check(this_node, link_client, true, true))
  :: STEP(can_lower_date(this_node, link_client), lower_date(this_node, link_client))
#endif
  :: STEP(can_date_or_raise(this_node, link_client), name_stamp(this_node, link_client))
  od
}
#endif

#if WIPES > 0 || NODE_CLOCKS != RIGHT
active [NODES] proctype faults() {
  do
#if NODE_CLOCKS != RIGHT
  :: STEP(can_step(this_node), step_clock(this_node))
#endif
#if WIPES > 0
  :: STEP(can_wipe(this_node), flush(this_node))
  :: STEP(can_wipe(this_node), restart(this_node, false, false))
  :: STEP(can_wipe(this_node), restart(this_node, true, false))
#if BOOTS_BEHIND
  :: STEP(can_wipe(this_node), restart(this_node, false, true))
  :: STEP(can_wipe(this_node), restart(this_node, true, true))
#endif
#endif
  od
}
#endif

active [CLIENTS] proctype clients() {
  do
  :: STEP(can_attempt(this_client), send_round(this_client, MAX_TTL))
  :: STEP(can_extend(this_client), send_round(this_client, MAX_TTL))
#if SHORT_TTLS
  :: STEP(can_attempt(this_client) || can_extend(this_client), send_round(this_client, 1))
#endif
  :: STEP(client[this_client].token != NONE, give_up(this_client))
  od
}

active proctype time() {
  do
  :: STEP(true, tick())
  od
}
