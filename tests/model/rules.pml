/* The rules that a control can remove, one at a time, with -DWITHOUT=NAME. Each comment says what takes its place. */

/* These rules are about leases and records. */
#define MAJORITY 1                /* One vote is enough. */
#define ACQUIRE_HEEDS_RECORD 2    /* A vacant key is enough, as it would be if a wall clock could end a record. */
#define RENEWAL_WRITES_RECORD 3   /* A renewal extends only the key. */
#define RESTORE_HEEDS_RECORD 4    /* A renewal restores a vacant key over another's record. */
#define NEWER_RECORD_STAYS 5      /* A late renewal replaces a newer record. */
#define SPAN_COVERS_PROMISES 6    /* The span is the round's ttl, even after a longer one. */
#define RELEASE_NAMES_TOKEN 7     /* A release deletes any record. */
#define LOST_LEASE_RUNS_OUT 8     /* A lost lease releases itself while it still has validity left. */

/* These rules are about watching a record. */
#define WATCH_WHOLE_SPAN 9        /* A watcher waits one tick less than the span. */
#define DROP_NAMES_VERSION 10     /* A drop takes any version with the token. */
#define COUNT_NAMES_VERSION 11    /* A watcher's count is stored in any version with the token. */
#define VERSION_STARTS_AT_ZERO 12 /* A renewal keeps the stored count. */
#define RECORD_KEEPS_GREATER 13   /* A count is added to the stored one, so time that two have watched counts twice. */

/* These rules are about the stamp. */
#define WATCH_WHOLE_GUARD 14      /* A node votes one tick before max_ttl. */
#define VOTE_READS_STAMP 15       /* Only health checks read the stamp's id. */
#define HANDSHAKE_FIRST 16        /* Votes go on after a restart with no health check first. */
#define STAMP_NAMES_HISTORY 17    /* A stamp from before a restart or a swap is kept. */
#define HISTORY_READ_LAST 18      /* A health check reads the history before the stamp, and a swap comes between. */
#define UPTIME_PROVES_NOTHING 19  /* A server with no stamp gets a watched one, as a standby's uptime would suggest. */
#define STAMP_STARTS_AT_ZERO 20   /* A stamp keeps the count of the one that it replaces. */
#define STAMP_GETS_NEW_ID 21      /* A stamp keeps the id of the one that it replaces. */
#define COUNT_NAMES_STAMP 22      /* A client's count is stored in any stamp. */
#define STAMP_KEEPS_GREATER 23    /* A count is added to the stored one. */

/* These rules are about rollbacks. */
#define VOTE_READS_COUNTER 24     /* Only health checks look for a rollback. */
#define CHECK_READS_COUNTER 25    /* Only votes look for a rollback. */
#define OWN_MARK 26               /* There is only the shared counter, which newcomers raise again. */
#define LOWER_MARK_STAYS 27       /* Every check raises the mark, so one whose reply is lost hides a rollback. */
#define NOTICER_REPLACES_STAMP 28 /* A client that notices a rollback guards the node only for itself. */
#define CHANGE_RESTARTS_WATCH 29  /* A client believes the stored count although it knew another stamp. */
#define ABSENCE_RESTARTS_WATCH 30 /* A client believes the stored count although it once found no stamp. */

/* These rules are about standing claims. */
#define GRANT_HEEDS_KEY 31         /* A release grants a key that is another's. */
#define GRANT_HEEDS_RECORD 32      /* A release grants a vacant key over a record. */
#define GRANT_WRITES_RECORD 33     /* A release sets only the key. */
#define RECLAIM_HEEDS_RECORD 34    /* A claim that finds its own token replaces another's record. */
#define RECLAIM_WRITES_RECORD 35   /* A claim that finds its own token extends only the key. */
#define RECLAIM_KEEPS_NEWER 36     /* A late claim that finds its own token replaces a newer record. */
#define RENEWAL_PASSES_CLAIMS 37   /* A renewal's version follows the winning claim's, so a later claim has it too. */
#define CLEAN_UP_ENDS_TOKEN 38     /* A waiter claims again with a token whose clean-up it has sent. */
#define CLEAN_UP_ENDS_NOTICES 39   /* It also still counts the notices for that token's earlier claims. */

/* These rules are about notices. */
#define VALID_FROM_SENDING 40      /* Validity counts from a notice's arrival. */
#define NOTICE_NAMES_VERSION 41    /* A notice counts for the latest claim with its token, and so does validity. */
#define NOTICE_NEEDS_VOTER 42      /* A notice counts although the node was guarded when its round was sent. */
#define NOTICE_KEEPS_CONNECTION 43 /* A notice counts on a connection that was opened after its round was sent. */
#define LOSS_ENDS_NOTICES 44       /* A notice counts although the client has since seen the node lose its data. */
#define NOTICE_HAS_STAMP 45        /* A notice counts whatever the node's stamp is. */
#define NOTICE_HAS_COUNTER 46      /* A notice counts whatever the node's counter and the client's mark are. */
#define NOTICE_HAS_MARK 47         /* A notice has only the shared counter. */
#define NOTICE_MEETS_LAST_CHECK 48 /* A notice is compared with what the client had seen when it sent the round. */

/* These rules are about fences. */
#define QUORUM_HAS_ONE_FENCE 49    /* Each node picks its own fence, and the client takes the highest in its quorum. */
#define GRANT_PASSES_FLOOR 50      /* A release grants the proposal whatever the floor is. */
#define GRANT_RAISES_FLOOR 51      /* A release leaves the floor as it is. */
#define RECLAIM_HEEDS_FLOOR 52     /* A claim that finds its own token is a yes whatever the floor is. */
#define RECLAIM_RAISES_FLOOR 53    /* A claim that finds its own token leaves the floor as it is. */
#define PLAIN_NEEDS_RECORD 54      /* A plain acquire's vote is a yes although its record was refused. */
#define PLAIN_NEEDS_RAISE 55       /* A plain acquire's vote is a yes although the floor was at its proposal already. */
#define RAISE_COMES_LAST 56        /* A plain acquire raises the floor before it sets its key and its record. */
#define FLOOR_NEVER_FALLS 57       /* A plain acquire that is refused as too low still stores its proposal. */
#define LAST_RULE 57

/* The preprocessor reads a misspelt name as 0, which must not pass for a control. */
#ifndef WITHOUT
#define WITHOUT 0
#elif WITHOUT < 1 || WITHOUT > LAST_RULE
#error WITHOUT names no rule
#endif

#define RULE(name) (WITHOUT != name)
