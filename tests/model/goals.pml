/* What must be reachable, since a lock that is never granted would be safe too. -DGOAL=NAME asserts that it is not. */

#define BOTH_IN_TURN 1
#define AFTER_DEAD_HOLDER 2
#define RENEWAL 3
#define AFTER_GUARD 4
#define AT_ONCE 5

#ifndef GOAL
#define note_send(r) skip
#define note_wipe() skip
#define note_tick() skip
#define note_confirmed(r) skip
#else

bit was_granted[CLIENTS];
bit sent_after_wipe[ROUNDS];
bit was_wiped, time_passed;

#define rival(r) (1 - sender(r))

#if GOAL == BOTH_IN_TURN
#define meets_goal(r) (was_granted[rival(r)] && !time_passed)
#elif GOAL == AFTER_DEAD_HOLDER
/* The rival still has the token of its first attempt, so it never released. */
#define meets_goal(r) (sender(r) == 1 && was_granted[0] && client[0].token == 0)
#elif GOAL == RENEWAL
#define meets_goal(r) (round[r].token != r && round[r].left > client[sender(r)].valid)
#elif GOAL == AFTER_GUARD
/* This is asked where only node 1 is frail, so that is the node that was wiped. */
#define meets_goal(r) (was_granted[rival(r)] && sent_after_wipe[r] && node[1].progress[r] == VOTED_YES)
#elif GOAL == AT_ONCE
#define meets_goal(r) (!time_passed)
#else
#error GOAL names no goal
#endif

#define note_send(r) sent_after_wipe[r] = was_wiped
#define note_wipe() was_wiped = true
#define note_tick() time_passed = true

inline note_confirmed(r) {
  goal_reached = meets_goal(r);
  assert(!goal_reached);
  was_granted[sender(r)] = true
}
#endif
