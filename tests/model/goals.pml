/* What must be reachable, since a lock that is never granted would be safe too. -DGOAL=NAME asserts that it is not. */

#define BOTH_IN_TURN 1
#define RENEWAL 2
#define AFTER_DEAD_HOLDER 3
#define AFTER_DEAD_HOLDER_BY_RELAY 4
#define AFTER_GUARD 5
#define AFTER_GUARD_BY_RELAY 6
#define NOTICES_ALONE 7
#define YES_AND_NOTICE 8
#define EARLIER_CLAIM 9
#define NOTICE_AFTER_FAULT 10

#ifndef GOAL
#define note_send(r) skip
#define note_fault() skip
#define note_new_watcher(r) skip
#define note_new_process(c) skip
#define note_tick() skip
#define note_notice(n, r) skip
#define note_confirmed(r) skip
#else

bit was_granted[CLIENTS];
bit sent_after_fault[ROUNDS];
bit had_fault, time_passed;
byte notices[ROUNDS]; /* How many of the votes for each round came as notices. */

/* In a relay no process watches for two ticks, so the time must have added up on the node. Index 0 is the watcher
 * of round 0's record, or else each index is a client that watches the stamp.
 */
bit has_watched[CLIENTS];
bit watched_twice;

#define rival(r) (1 - sender(r))

#if GOAL == BOTH_IN_TURN
#define meets_goal(r) (was_granted[rival(r)] && !time_passed)
#elif GOAL == RENEWAL
#define meets_goal(r) (round[r].token != r && round[r].left > client[sender(r)].valid)
#elif GOAL == AFTER_DEAD_HOLDER || GOAL == AFTER_DEAD_HOLDER_BY_RELAY
/* Client 0 was granted a whole span in its only round, and never released. */
#define meets_goal(r) \
  (sender(r) == 1 && was_granted[0] && client[0].token == 0 && client[0].rounds_sent == 1 && \
   (CLASSIC || round[0].span == MAX_TTL))
#elif GOAL == AFTER_GUARD || GOAL == AFTER_GUARD_BY_RELAY
/* Node 1, which is frail, votes again after a fault. */
#define meets_goal(r) (was_granted[rival(r)] && sent_after_fault[r] && node[1].progress[r] == VOTED_YES)
#elif GOAL == NOTICES_ALONE
#define meets_goal(r) (was_granted[rival(r)] && notices[r] == QUORUM)
#elif GOAL == YES_AND_NOTICE
#define meets_goal(r) (was_granted[rival(r)] && notices[r] == 1)
#elif GOAL == EARLIER_CLAIM
/* A notice wins a round after its waiter has claimed again. */
#define meets_goal(r) (notices[r] > 0 && !client[sender(r)].is_granted && r < latest_round(sender(r)))
#elif GOAL == NOTICE_AFTER_FAULT
/* Node 1, which is frail, is trusted again after a fault, and its notice counts. */
#define meets_goal(r) (was_granted[rival(r)] && sent_after_fault[r] && notices[r] > 0)
#else
#error GOAL names no goal
#endif

#define note_send(r) sent_after_fault[r] = had_fault
#define note_fault() had_fault = true
#define note_new_watcher(r) when(r == 0, has_watched[0] = false)
#define note_new_process(c) has_watched[c] = false
#define note_notice(n, r) when(node[n].progress[r] != VOTED_YES, notices[r]++)

inline note_tick() {
  time_passed = true;
#if GOAL == AFTER_DEAD_HOLDER_BY_RELAY || GOAL == AFTER_GUARD_BY_RELAY
  watched_twice = watched_twice || has_watched[0] || has_watched[1];
  has_watched[0] = true;
  has_watched[1] = GOAL == AFTER_GUARD_BY_RELAY
#endif
}

inline note_confirmed(r) {
  goal_reached = meets_goal(r) && !watched_twice;
  assert(!goal_reached);
  was_granted[sender(r)] = true
}
#endif
