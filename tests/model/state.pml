/* What the nodes and the clients remember.
 *
 * Times are relative: countdowns stop at 0 and ages at MAX_TTL, so a finite state covers runs of any length.
 * A field that no later step can read is kept at 0, so that equal states are stored once.
 */

/* A round's number is its version, and the number of an attempt's first round is its token. */
#define NONE 7
#if ROUNDS > NONE || MAX_TTL > 3
#error The bounds do not fit the fields
#endif

#define HAS_KEY_TIMERS (NODE_CLOCKS != WRONG)
#define HAS_DEADLINES (MODE == CONFIRMED && CLIENT_CLOCKS == RIGHT)
#define READS_DATES (MODE != WATCHED || !RULE(WATCHED_IGNORES_UPTIME))

#if FIRST_USE
#define STAMPED 0
#define STAMP_AGE 0
#else
#define STAMPED 1
#define STAMP_AGE MAX_TTL
#endif

/* How far a round has come on one node. */
#define UNCOUNTED 0
#define SENT 1
#define KEY_SET 2
#define SAID_YES 3
#define SAID_RESTORED 4
#define VOTED_YES 5
#define VOTED_RESTORED 6

/* What one client knows of one node. */
typedef Link {
  unsigned has_id : 1 = STAMPED; /* Ids are random, so all that matters is whether it has the present one. */
  unsigned knew_another : 1;
  unsigned watched : 2 = STAMP_AGE; /* The stamp's age by monotonic clocks. */
  unsigned believed : 2             /* The memory's age by wall clocks. */
}

typedef Stamp {
  unsigned present : 1 = STAMPED;
  unsigned from_other_run : 1;
  unsigned wiped : 1;
  unsigned dated : 1 = STAMPED;
  unsigned age_at_dating : 2;
  unsigned age_by_node : 2 = STAMP_AGE;   /* The age at dating, plus the time since on a right node clock. */
  unsigned age_by_client : 2 = STAMP_AGE; /* The same on a right client clock. */
  unsigned watched : 2 = STAMP_AGE
}

typedef Node {
  unsigned key : 3 = NONE; /* A token. */
  unsigned key_left : 2;
  unsigned record : 3 = NONE; /* The round that wrote it, which gives its token, version and span. */
  unsigned deadline : 2;
  unsigned uptime : 2 = MAX_TTL;
  unsigned booted_behind : 1;
  unsigned flushed : 1; /* What the command counters show. */
  Stamp stamp;
  Link link[CLIENTS];
  byte progress[ROUNDS]
}

typedef Round {
  unsigned token : 3 = NONE;
  unsigned ttl : 2;
  unsigned left : 2; /* Until start + ttl, while the round can still be confirmed. */
  unsigned deadline : 2;
  unsigned shown : 1; /* Whether a reply can have shown its record. */
  unsigned watch_left : 2;
  unsigned span : 2; /* Only one control reads it. */
  unsigned age : 2   /* Only the controls read it. */
}

typedef Client {
  unsigned token : 3 = NONE;
  unsigned rounds_sent : 3;
  unsigned promised : 2;
  unsigned valid : 2
}

Node node[NODES];
Round round[ROUNDS];
Client client[CLIENTS];
byte wipes;
bit stepped;

/* Scratch values, which never outlive a step. Spin's breadth-first search does not allow them to be hidden. */
byte i, j, k, count, kept, next, heard, witnesses, most_watched, most_believed;
bit trusts_uptime, two_holders, goal_reached;

inline clear_scratch() {
  i = 0; j = 0; k = 0; count = 0; kept = 0; next = 0; heard = 0; witnesses = 0; most_watched = 0; most_believed = 0;
  trusts_uptime = false
}

#define sender(r) ((r) >= ROUNDS_A)
#define lesser(a, b) ((a) < (b) -> (a) : (b))
#define greater(a, b) ((a) > (b) -> (a) : (b))
#define minus(a, b) ((a) > (b) -> (a) - (b) : 0)
