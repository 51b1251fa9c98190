/* The bounds of one search. tests/model/run overrides the defaults with -D. */

#define NODES 3
#define QUORUM 2
#define CLIENTS 2

/* Time passes in ticks. Two are the fewest that tell a whole span from half of one. */
#ifndef MAX_TTL
#define MAX_TTL 2
#endif

/* Whether the expiry is classic, which has no records. Otherwise it is confirmed or watched, which are equally safe. */
#ifndef CLASSIC
#define CLASSIC 0
#endif

/* How often a key may go early, because a clock steps or someone deletes it. */
#define ANY 255
#ifndef LOST_KEYS
#define LOST_KEYS (CLASSIC -> 0 : ANY)
#endif

/* How many rounds each client may send. Each is an attempt, a renewal or an extend. */
#ifndef ROUNDS_A
#define ROUNDS_A 1
#endif
#ifndef ROUNDS_B
#define ROUNDS_B 1
#endif
#define ROUNDS (ROUNDS_A + ROUNDS_B)

/* Whether a round may ask for one tick instead of MAX_TTL. */
#ifndef SHORT_TTLS
#define SHORT_TTLS 0
#endif

/* Whether an attempt may be a plain acquire as well as a claim. Under classic the two are the same. */
#ifndef PLAIN_ACQUIRES
#define PLAIN_ACQUIRES 0
#endif

/* Whether the watchers of a record may exit, and pass their count on through the node. Otherwise one stays for good. */
#ifndef RELAYS
#define RELAYS 0
#endif

/* Whether a refused claim stands, so that a release can grant it, and a waiter claims again with the same token. */
#ifndef STANDING
#define STANDING 0
#endif

/* Whether a notice may take any time to arrive. Otherwise it arrives at once. */
#ifndef LATE_NOTICES
#define LATE_NOTICES 0
#endif

/* In a split network client 0 reaches nodes 0 and 1, and client 1 reaches nodes 1 and 2. A node that only one client
 * reaches says yes at once, so only node 1 has a key and a record.
 */
#ifndef SPLIT
#define SPLIT 0
#endif
#define reaches(c, n) (!SPLIT || (n) == 1 || (n) == 2 * (c))
#define is_contested(n) (!SPLIT || (n) == 1)

/* How often each frail node may lose its data, and how often it may go back to its one snapshot. */
#ifndef WIPES
#define WIPES 0
#endif
#ifndef ROLLBACKS
#define ROLLBACKS 0
#endif

/* The frail nodes, one bit each. The others keep a stamp that both clients have vetted. */
#ifndef FRAIL
#define FRAIL 2
#endif
#define HAS_FRAIL_NODES (WIPES > 0 || ROLLBACKS > 0)
#define is_frail(n) (HAS_FRAIL_NODES && (FRAIL >> (n) & 1))

/* Whether a vote may count for a client that cannot know of a rollback. That is a known limit. */
#ifndef BLIND_CALLERS
#define BLIND_CALLERS 0
#endif

/* The highest fence in fences.pml. With three, one fence can lie between two others. */
#ifndef MAX_FENCE
#define MAX_FENCE 3
#endif

/* Whether a record in fences.pml may go at any time, so that leases can overlap. */
#ifndef LOST_RECORDS
#define LOST_RECORDS 0
#endif
