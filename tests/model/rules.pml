/* The rules that a control can remove, one at a time, with -DWITHOUT=NAME. Each comment says what takes its place. */

#define MAJORITY 1                    /* One vote is enough. */
#define ACQUIRE_HEEDS_RECORD 2        /* An acquire needs only the key. */
#define RENEWAL_WRITES_RECORD 3       /* A renewal extends only the key. */
#define RESTORE_HEEDS_RECORD 4        /* A renewal restores a vacant key over another's record. */
#define RELEASE_NAMES_TOKEN 5         /* A release deletes any record. */
#define SPAN_COVERS_PROMISES 6        /* The span is the round's ttl, even after a longer one. */
#define LOWERING_IS_SECOND_STEP 7     /* A refused claim lowers the deadline itself. */
#define WATCH_WHOLE_SPAN 8            /* A watcher waits for half the span. */
#define NEWER_RECORD_STAYS 9          /* A late renewal replaces a newer record. */
#define DROP_NAMES_VERSION 10         /* A drop takes any version with the token. */
#define GUARD 11                      /* Every vote counts. */
#define VOTE_READS_STAMP 12           /* Only health checks read the stamp. */
#define STAMP_NAMES_RUN 13            /* A stamp from another run is kept. */
#define HANDSHAKE_FIRST 14            /* Votes go on after a restart with no health check first. */
#define FLUSH_COUNTERS 15             /* A flushed node's uptime is believed. */
#define WITNESSES 16                  /* Uptime is believed although the other nodes have old stamps. */
#define WITNESS_IGNORES_NODE_CLOCK 17 /* A witness must look old on its own clock too. */
#define DATE_HEEDS_CLIENT_CLOCK 18    /* A dated stamp ages by the node's clock alone. */
#define UPTIME_HEEDS_CLIENT_CLOCK 19  /* Uptime is not compared with the client's clock. */
#define LOWERED_DATE_ADDS_NO_AGE 20   /* A lowered date keeps its age, so a late check counts that time twice. */
#define WATCHED_IGNORES_UPTIME 21     /* Uptime and dates are believed under watched. */
#define LAST_RULE 21

/* The preprocessor reads a misspelt name as 0, which must not pass for a control. */
#ifndef WITHOUT
#define WITHOUT 0
#elif WITHOUT < 1 || WITHOUT > LAST_RULE
#error WITHOUT names no rule
#endif

#define RULE(name) (WITHOUT != name)
