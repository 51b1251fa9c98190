/* The lock protocol on one name, with three nodes and two clients. checks.sh gives the bounds of each search.
 *
 * Every wall clock is arbitrary, except under classic. A node's clock only decides when a key expires, so a key may go
 * at any time, or never. A client's clock, like a node's uptime, only says when to look, and any step may come at any
 * time. So neither has a variable.
 *
 * Each abstraction keeps the case that is worst for exclusion, and is explained where it is made. Throughout, time
 * passes in whole ticks, and monotonic clocks do not drift. A refusal is the same as a lost command, unless the claim
 * stands. A lost lease, or a dead holder's, counts until its validity ends. The model leaves out clients that disagree,
 * and any progress beyond goals.pml, so it has no stay, and nothing tells confirmed from watched.
 *
 * Every step is one d_step, and no process has a state of its own. A process only stands for its node, round or client.
 */

#include "bounds.pml"
#include "rules.pml"
#include "helpers.pml"
#include "state.pml"
#include "symmetry.pml"
#include "goals.pml"
#include "waiter.pml"
#include "stamp.pml"
#include "lease.pml"
#include "record.pml"
#include "notice.pml"
#include "standing.pml"
#include "faults.pml"
#include "time.pml"

/* A run ends once a client can never hold the lock again. A goal needs only client 1 to be granted. */
#ifdef GOAL
#define goes_on (may_yet_hold(1))
#else
#define goes_on (may_yet_hold(0) && may_yet_hold(1))
#endif

#define STEP(condition, action) d_step { (condition) && goes_on -> action; clear_scratch(); sort_nodes() }

/* A command that was ever sent may run at any later time, in any order, more than once, or never. */
active [NODES * ROUNDS] proctype commands() {
  do
#if PLAIN_ACQUIRES || CLASSIC
  :: STEP(can_set_key(this_node, this_round) && !is_claim(this_round), set_key(this_node, this_round))
#endif
#if PLAIN_ACQUIRES && !CLASSIC
  :: STEP(can_set_record(this_node, this_round) && !is_claim(this_round), set_record(this_node, this_round))
#endif
  :: STEP(can_renew(this_node, this_round), renew(this_node, this_round))
  :: STEP(can_release(this_node, this_round), release(this_node, this_round))
#if !CLASSIC
  :: STEP(can_claim(this_node, this_round), claim(this_node, this_round))
  :: STEP(can_drop(this_node, this_round), drop(this_node, this_round))
#endif
#if STANDING
  :: STEP(can_rerun_claim(this_node, this_round), rerun_claim(this_node, this_round))
  :: STEP(can_stand(this_node, this_round), stand(this_node, this_round))
  :: STEP(can_grant(this_node, this_round), grant(this_node, this_round))
#endif
#if LATE_NOTICES
  :: STEP(can_grant_unheard(this_node, this_round), grant_unheard(this_node, this_round))
  :: STEP(has_notice(this_node, this_round), hear_notice(this_node, this_round))
#endif
#if RELAYS
  :: STEP(can_store_count(this_node, this_round), store_count(this_node, this_round))
  :: STEP(can_take_over(this_node, this_round), take_over(this_node, this_round))
#endif
#if HAS_FRAIL_NODES
  :: STEP(can_read_stamp(this_node, this_round), read_stamp(this_node, this_round))
#endif
  od
}

#if HAS_FRAIL_NODES
active [NODES * CLIENTS] proctype health_checks() {
  do
  :: STEP(can_check(this_node, link_client), run_check(this_node, link_client))
  :: STEP(can_check(this_node, link_client), run_check(this_node, link_client); hear_check(this_node, link_client))
  :: STEP(can_check(this_node, link_client), start_process(this_node, link_client))
  od
}
#endif

active [NODES] proctype faults() {
  do
  :: STEP(can_lose_key(this_node), lose_key(this_node))
#if WIPES > 0
  :: STEP(can_wipe(this_node), flush(this_node))
  :: STEP(can_wipe(this_node), move_to_empty_server(this_node))
  :: STEP(can_wipe(this_node), restart_from_old_disk(this_node))
#endif
#if ROLLBACKS > 0
  :: STEP(can_save(this_node), save(this_node))
  :: STEP(can_roll_back(this_node), roll_back(this_node))
  :: STEP(can_roll_back(this_node), swap_back(this_node))
#endif
  od
}

active [CLIENTS] proctype clients() {
  do
  :: STEP(can_send(this_client), send_round(this_client, MAX_TTL))
#if STANDING
  :: STEP(can_claim_again(this_client), send_round(this_client, MAX_TTL))
  :: STEP(can_keep_token(this_client), clean_up_and_keep_token(this_client))
#endif
#if SHORT_TTLS
  :: STEP(can_send(this_client), send_round(this_client, 1))
#endif
  :: STEP(client[this_client].valid > 0, finish_work(this_client))
  :: STEP(can_clean_up(this_client), clean_up(this_client))
  od
}

active proctype time() {
  do
  :: STEP(true, tick())
  od
}
