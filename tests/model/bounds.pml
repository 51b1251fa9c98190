/* The bounds of one search. tests/model/run overrides the defaults with -D. */

#define NODES 3
#define QUORUM 2
#define CLIENTS 2

/* Time passes in ticks. Two are the fewest that tell a whole span from half of one. */
#ifndef MAX_TTL
#define MAX_TTL 2
#endif

#define CLASSIC 1
#define CONFIRMED 2
#define WATCHED 3
#ifndef MODE
#define MODE CONFIRMED
#endif

/* WRONG clocks step both ways, by any amount, at any time. ONE_STEP lets one node expire one key early. */
#define RIGHT 1
#define ONE_STEP 2
#define WRONG 3
#ifndef NODE_CLOCKS
#define NODE_CLOCKS RIGHT
#endif
#ifndef CLIENT_CLOCKS
#define CLIENT_CLOCKS RIGHT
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
#define PLAIN_ACQUIRES 1
#endif

/* In a split network client 0 reaches nodes 0 and 1, and client 1 reaches nodes 1 and 2. A node that only one client
 * reaches says yes at once, so only node 1 has a key and a record.
 */
#ifndef SPLIT
#define SPLIT 0
#endif
#define reaches(c, n) (!SPLIT || (n) == 1 || (n) == 2 * (c))
#define is_contested(n) (!SPLIT || (n) == 1)

/* How many restarts and flushes there may be in all, and the nodes that may suffer them, one bit each. */
#define ANY 255
#ifndef WIPES
#define WIPES 0
#endif
#ifndef FRAIL
#define FRAIL 2
#endif
#define is_frail(n) (WIPES > 0 && (FRAIL >> (n) & 1))

/* Whether a node may restart with its clock far behind. */
#ifndef BOOTS_BEHIND
#define BOOTS_BEHIND 0
#endif

/* Whether the nodes start without stamps. Otherwise they start with old ones, which both clients have vetted. */
#ifndef FIRST_USE
#define FIRST_USE 0
#endif

/* Whether what one client knows of a stamp's age is known to the other at once. That can only make more votes count,
 * and leaves far fewer states. Otherwise it travels through the stamp, in health checks that may come at any time.
 */
#ifndef POOLED
#define POOLED 0
#endif

/* Whether each new stamp is met by fresh processes. They believe more than the old ones, which knew another stamp. */
#ifndef FRESH_PROCESSES
#define FRESH_PROCESSES 1
#endif
