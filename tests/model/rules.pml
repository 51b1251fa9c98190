/* The rules that a control can remove, one at a time, with -DWITHOUT=NAME. */

#define MAJORITY 1
#define ACQUIRE_HEEDS_RECORD 2
#define RENEWAL_WRITES_RECORD 3
#define RESTORE_HEEDS_RECORD 4
#define RELEASE_NAMES_TOKEN 5
#define SPAN_COVERS_PROMISES 6
#define LOWERING_IS_SECOND_STEP 7
#define WATCH_WHOLE_SPAN 8
#define NEWER_RECORD_STAYS 9
#define DROP_NAMES_VERSION 10
#define GUARD 11
#define VOTE_READS_STAMP 12
#define STAMP_NAMES_RUN 13
#define HANDSHAKE_FIRST 14
#define FLUSH_COUNTERS 15
#define WITNESSES 16
#define WITNESS_IGNORES_NODE_CLOCK 17
#define DATE_HEEDS_CLIENT_CLOCK 18
#define UPTIME_HEEDS_CLIENT_CLOCK 19
#define LOWERED_DATE_ADDS_NO_AGE 20
#define WATCHED_IGNORES_UPTIME 21
#define LAST_RULE 21

/* The preprocessor reads a misspelt name as 0, which must not pass for a control. */
#ifndef WITHOUT
#define WITHOUT 0
#elif WITHOUT < 1 || WITHOUT > LAST_RULE
#error WITHOUT names no rule
#endif

#define RULE(name) (WITHOUT != name)
