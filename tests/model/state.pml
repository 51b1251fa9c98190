/* What the nodes and the clients remember.
 *
 * Times are relative: countdowns stop at 0 and counts at MAX_TTL, so a finite state covers runs of any length.
 * A field that no later step can read is kept at 0, so that equal states are stored once.
 * A round's number is its version, and the number of an attempt's first round is its token.
 */

#if MAX_TTL > 3
#error The times do not fit the fields
#endif

/* Stamps have random ids, so it only matters which stamp an id belongs to. */
#define NO_ID 0
#define SAVED_ID 1   /* The stamp in the snapshot has it. */
#define UNSAVED_ID 2 /* The present stamp has it, and is not in the snapshot. */
#define DEAD_ID 3    /* Its stamp can never come back. */

/* How far a round has come on one node. */
#define UNCOUNTED 0
#define SENT 1
#define KEY_SET 2
#define SAID_YES 3
#define SAID_RESTORED 4
#define VOTED_YES 5
#define VOTED_RESTORED 6

/* What a snapshot saves, apart from the rollback counter. */
typedef Data {
#if STANDING
  byte standing[CLIENTS] = NONE; /* The round whose claim stands. */
#endif
  unsigned key : 3 = NONE;    /* A token. */
  unsigned key_left : 2;      /* Only classic has a use for the key's timer. */
  unsigned record : 3 = NONE; /* The round that wrote it, which gives its token, version and span. */
  unsigned record_watched : 2;
  unsigned stamp : 2 = UNSAVED_ID;
  unsigned stamp_watched : 2 = MAX_TTL
}

/* What one client knows of one node, and its mark on that node. */
typedef Link {
  unsigned stamp : 2 = UNSAVED_ID;
  unsigned watched : 2 = MAX_TTL;
  unsigned is_cut_off : 1;      /* Its connection broke, and it has had no check since. */
  unsigned is_void : 1;         /* Its next check replaces that stamp. */
  unsigned counts_alone : 1;    /* It has seen a stamp go, so it believes no stored count. */
  unsigned has_old_history : 1; /* The node's history has changed since the client read it. */
  unsigned seen_counter : 1;
  unsigned seen_mark : 1;
  unsigned mark : 1;
  unsigned can_notice : 1 /* It has had a check since the snapshot. Only is_blind reads this. */
}

#if STANDING
/* One node's notice for one round. */
typedef Notice {
  unsigned is_expected : 1; /* A notice that the node sent now could count. */
  unsigned is_on_its_way : 1;
  unsigned has_known_stamp : 1;
  unsigned counter : 1;
  unsigned mark : 1;
  unsigned skips_counter : 1 /* Only a control sets this. */
}
#endif

/* A history is a run_id with the count of swaps and promotions. It only matters whether it is the present one.
 *
 * The rollback counter and the marks are 0 up to their values in the snapshot, and 1 above. So one check after a
 * rollback brings the counter back to the most that anyone has seen, which is the worst case.
 */
typedef Node {
  Data data;
  Data snapshot;
  unsigned has_snapshot : 1;
  unsigned stamp_has_old_history : 1;
  unsigned counter : 1;
  unsigned is_rolled_back : 1; /* It has the stamp that a rollback brought back. Only is_blind reads this. */
  unsigned wipes : 2;
  unsigned rollbacks : 2;
  Link link[CLIENTS];
#if STANDING
  Notice notice[ROUNDS];
#endif
  byte progress[ROUNDS]
}

typedef Round {
#if STANDING
  unsigned is_claim : 1; /* A waiter sent it before its token was granted. */
  /* Only controls set these two. */
  unsigned repeats_version : 1;
  unsigned has_clean_up : 1;
#endif
  unsigned token : 3 = NONE;
  unsigned ttl : 2;
  unsigned span : 2;
  unsigned left : 2;   /* Until start + ttl, while the round can still be confirmed. */
  unsigned shown : 1;  /* Whether a reply can have shown its record. */
  unsigned watched : 2 /* The greatest count that any watcher of its record has. */
}

typedef Client {
#if STANDING
  unsigned is_granted : 1;
#endif
  unsigned token : 3 = NONE;
  unsigned rounds_sent : 3;
  unsigned promised : 2; /* The most validity that its rounds may still give it. */
  unsigned valid : 2
}

Node node[NODES];
Round round[ROUNDS];
Client client[CLIENTS];
byte lost_keys;

/* Scratch values, which never outlive a step. Spin's breadth-first search does not allow them to be hidden. */
byte i, j, k, count, kept, next;
bit noticed, two_holders, goal_reached;

inline clear_scratch() {
  i = 0; j = 0; k = 0; count = 0; kept = 0; next = 0; noticed = false
}

#define spend(used, bound) used = (bound == ANY -> 0 : used + 1)
#define add_count(stored, told, most, keeps_greater) \
  (keeps_greater -> greater(stored, told) : lesser(stored + told, most))
