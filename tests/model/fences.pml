/* The fences of one name, with three nodes that keep their data, and two clients that are each granted at most once.
 *
 * There is no time. A record is dropped only when the rounds up to its version have run out, so here its end closes
 * those rounds. That also stands for a release. There is no cluster time either, so any fence may be proposed.
 *
 * A client's number is its token, and a round's number is its version. Every step is one d_step.
 */

#include "bounds.pml"
#include "rules.pml"
#include "helpers.pml"

#if MAX_FENCE > 7
#error The fences do not fit the fields
#endif

/* How far a plain acquire has come on one node, with every command a success. */
#define SENT 0
#define KEY_SET 1
#define RECORD_SET 2
#define RAISED 3 /* Only a control has this. */

typedef Node {
  byte key = NONE;    /* A token. */
  byte record = NONE; /* The round that wrote it. */
  byte floor;
  byte progress[ROUNDS];
  byte accepted[ROUNDS] /* One bit for each fence with which the node has said yes, directly or in a notice. */
}

typedef Round {
  unsigned proposal : 3; /* It is 0 until the round is sent. */
  unsigned is_open : 1;
  unsigned is_plain : 1;
  unsigned follows_grant : 1 /* It was sent after the other client was granted. */
}

typedef Client {
  unsigned rounds_sent : 3;
  unsigned fence : 3 /* It is 0 until the client is granted. */
}

Node node[NODES];
Round round[ROUNDS];
Client client[CLIENTS];

/* Scratch values, which never outlive a step. */
byte i, j;
bit wrong_fence, goal_reached;

#include "symmetry.pml"

#define rival_fence(r) client[1 - sender(r)].fence

/* What must be reachable. -DGOAL=NAME asserts that it is not. */
#define ABOVE_PROPOSAL 1
#define PLAIN_AFTER_CLAIM 2

#ifndef GOAL
#define meets_goal(r, f) false
#elif GOAL == ABOVE_PROPOSAL
#define meets_goal(r, f) (rival_fence(r) > 0 && f > round[r].proposal)
#elif GOAL == PLAIN_AFTER_CLAIM
#define meets_goal(r, f) (rival_fence(r) > 0 && sender(r) == 1 && round[r].is_plain && !round[0].is_plain)
#else
#error GOAL names no goal
#endif

/* The clients. Only a waiter sends a second round with its token, and a plain acquire does not wait. */

#define can_send(c) (has_rounds_left(c) && client[c].fence == 0 && !round[c * ROUNDS_A].is_plain)

inline send_round(c, f, plain) {
  j = next_round(c);
  printf("client %d sends round %d: proposal %d, plain %d\n", c, j, f, plain);
  client[c].rounds_sent++;
  round[j].proposal = f;
  round[j].is_open = true;
  round[j].is_plain = plain;
  round[j].follows_grant = LOST_RECORDS && rival_fence(j) > 0
}

inline close_rounds(c, last) {
  for (j : c * ROUNDS_A .. last) {
    round[j].is_open = false;
    round[j].follows_grant = false;
    for (i : 0 .. NODES - 1) {
      node[i].progress[j] = SENT;
      node[i].accepted[j] = 0
    }
  }
  skip
}

#define has_accepted(n, r, f) (node[n].accepted[r] >> f & 1)
#define counts_for(n, r, f) \
  (RULE(QUORUM_HAS_ONE_FENCE) -> has_accepted(n, r, f) : (node[n].accepted[r] & ((2 << f) - 1)) != 0)

/* A win is a step of its own, so replies and notices may be late or lost. */
#define can_win(r, f) \
  ((has_accepted(0, r, f) || has_accepted(1, r, f) || has_accepted(2, r, f)) && \
   counts_for(0, r, f) + counts_for(1, r, f) + counts_for(2, r, f) >= QUORUM)

/* Where leases can overlap, only a round that was sent after a grant must get a larger fence. */
inline win(r, f) {
  printf("client %d wins round %d with fence %d\n", sender(r), r, f);
  wrong_fence = f == rival_fence(r) || (f < rival_fence(r) && (!LOST_RECORDS || round[r].follows_grant));
  assert(!wrong_fence);
  goal_reached = meets_goal(r, f);
  assert(!goal_reached);
  client[sender(r)].fence = f;
  close_rounds(sender(r), latest_round(sender(r)))
}

/* The commands of a waiter. */

#define is_claim(r) (round[r].proposal > 0 && !round[r].is_plain)
#define is_free(n) (node[n].key == NONE && node[n].record == NONE)
#define is_own(n, r) (node[n].key == sender(r) && (node[n].record == NONE || sender(node[n].record) == sender(r)))
#define passes_floor(n, r) (round[r].proposal > node[n].floor)

inline accept(n, r, f) {
  printf("  it says yes with fence %d\n", f);
  node[n].progress[r] = SENT;
  when(round[r].is_open, node[n].accepted[r] = node[n].accepted[r] | 1 << f)
}

inline take_key(n, r) {
  node[n].key = sender(r);
  when(node[n].record == NONE || node[n].record < r, node[n].record = r)
}

#define can_claim(n, r) \
  (is_claim(r) && (is_own(n, r) -> passes_floor(n, r) || !RULE(RECLAIM_HEEDS_FLOOR) : is_free(n) && passes_floor(n, r)))

inline claim(n, r) {
  printf("node %d runs the claim of round %d\n", n, r);
  when(is_free(n) || RULE(RECLAIM_RAISES_FLOOR), node[n].floor = greater(node[n].floor, round[r].proposal));
  take_key(n, r);
  accept(n, r, round[r].proposal)
}

/* Any claim that was ever sent may have run again just now, and been refused. So no state says which claim stands. */
#define can_grant(n, r) (is_claim(r) && is_free(n) && node[n].floor < MAX_FENCE)

inline grant(n, r) {
  printf("a release on node %d grants the standing claim of round %d\n", n, r);
  j = (RULE(GRANT_PASSES_FLOOR) -> greater(round[r].proposal, node[n].floor + 1) : round[r].proposal);
  when(RULE(GRANT_RAISES_FLOOR), node[n].floor = greater(node[n].floor, j));
  take_key(n, r);
  accept(n, r, j)
}

/* The commands of a plain acquire. Each runs whatever became of the others. */

inline advance(n, r, from, to) {
  when(round[r].is_open && node[n].accepted[r] == 0 && node[n].progress[r] == from, node[n].progress[r] = to)
}

#define can_set_key(n, r) (round[r].is_plain && node[n].key == NONE)

inline set_key(n, r) {
  printf("node %d sets the key for round %d\n", n, r);
  node[n].key = sender(r);
  advance(n, r, (RULE(RAISE_COMES_LAST) -> SENT : RAISED), KEY_SET)
}

#define can_set_record(n, r) (round[r].is_plain && (node[n].record == NONE || !RULE(PLAIN_NEEDS_RECORD)))

inline set_record(n, r) {
  printf("node %d runs SET NX on the record for round %d\n", n, r);
  when(node[n].record == NONE, node[n].record = r);
  advance(n, r, KEY_SET, RECORD_SET);
  when(!RULE(RAISE_COMES_LAST) && node[n].progress[r] == RECORD_SET, accept(n, r, round[r].proposal))
}

#define propose(n, f) when(f > node[n].floor || !RULE(FLOOR_NEVER_FALLS), node[n].floor = f)

inline raise_floor(n, r) {
  printf("node %d compares its floor %d with the proposal of round %d\n", n, node[n].floor, r);
  if
  :: !passes_floor(n, r) && (RULE(PLAIN_NEEDS_RAISE) || round[r].proposal < node[n].floor)
  :: else ->
    if
    :: !RULE(RAISE_COMES_LAST) -> advance(n, r, SENT, RAISED)
    :: else -> when(node[n].progress[r] == RECORD_SET, accept(n, r, round[r].proposal))
    fi
  fi;
  propose(n, round[r].proposal)
}

/* What else happens to a node. */

inline lose_key(n) {
  printf("node %d's key goes\n", n);
  node[n].key = NONE
}

inline end_record(n) {
  printf("node %d's record of round %d ends\n", n, node[n].record);
  when(!LOST_RECORDS, close_rounds(sender(node[n].record), node[n].record));
  node[n].record = NONE
}

/* A third client's plain acquire reaches the floor even while the lock is held. */
inline propose_for_others(n, f) {
  printf("node %d compares its floor %d with a third client's proposal %d\n", n, node[n].floor, f);
  propose(n, f)
}

/* A run ends once it can no longer have two grants. A client's rounds close in order, so its latest closes last. */
#define may_yet_win(c) (client[c].rounds_sent == 0 || can_send(c) || round[latest_round(c)].is_open)
#define has_failed(c) (client[c].fence == 0 && !may_yet_win(c))
#define goes_on (!has_failed(0) && !has_failed(1) && (may_yet_win(0) || may_yet_win(1)))

#define STEP(condition, action) d_step { (condition) && goes_on -> action; i = 0; j = 0; sort_nodes() }

/* A command that was ever sent may run at any later time, in any order, more than once, or never. */
active [NODES * ROUNDS] proctype commands() {
  do
  :: STEP(can_claim(this_node, this_round), claim(this_node, this_round))
  :: STEP(can_grant(this_node, this_round), grant(this_node, this_round))
  :: STEP(can_set_key(this_node, this_round), set_key(this_node, this_round))
  :: STEP(can_set_record(this_node, this_round), set_record(this_node, this_round))
  :: STEP(round[this_round].is_plain, raise_floor(this_node, this_round))
  od
}

active [NODES] proctype nodes() {
  do
  :: STEP(node[this_node].key != NONE, lose_key(this_node))
  :: STEP(node[this_node].record != NONE, end_record(this_node))
  od
}

/* These cover every combination once in a block of consecutive processes, wherever it starts. */
#define this_fence (_pid % MAX_FENCE + 1)
#define fence_node (_pid / MAX_FENCE % NODES)
#define fence_client (_pid / MAX_FENCE % CLIENTS)
#define fence_round (_pid / MAX_FENCE % ROUNDS)

active [MAX_FENCE * NODES] proctype others() {
  do
  :: STEP(true, propose_for_others(fence_node, this_fence))
  od
}

active [MAX_FENCE * CLIENTS] proctype senders() {
  do
  :: STEP(can_send(fence_client), send_round(fence_client, this_fence, false))
  :: STEP(PLAIN_ACQUIRES && client[fence_client].rounds_sent == 0, send_round(fence_client, this_fence, true))
  od
}

active [MAX_FENCE * ROUNDS] proctype winners() {
  do
  :: STEP(can_win(fence_round, this_fence), win(fence_round, this_fence))
  od
}
