/* The commands that read and write a node's key and record. A refusal changes nothing, so it is not a step. */

#define is_attempt(n, r) (round[r].token == r && is_contested(n))
#define is_renewal(n, r) (round[r].token < r && !is_claim(r) && is_contested(n))

#define key_is_vacant(n) (node[n].data.key == NONE)
#define has_record(n) (node[n].data.record != NONE)
#define has_record_of(n, r) (has_record(n) && round[node[n].data.record].token == round[r].token)
#define record_allows_attempt(n) (!has_record(n) || !RULE(ACQUIRE_HEEDS_RECORD))

inline write_key(n, r) {
  node[n].data.key = round[r].token;
  node[n].data.key_left = greater(node[n].data.key_left, round[r].ttl)
}

inline delete_key(n) {
  node[n].data.key = NONE;
  node[n].data.key_left = 0
}

/* The watch starts with the first copy on any node, which is the earliest that a reply can show it. */
inline write_record(n, r) {
  when(RULE(VERSION_STARTS_AT_ZERO), node[n].data.record_watched = 0);
  node[n].data.record = r;
  round[r].shown = true
}

inline delete_record(n) {
  node[n].data.record = NONE;
  node[n].data.record_watched = 0
}

/* A plain acquire is two commands, one for the key and one for the record. */
#define can_set_key(n, r) (is_attempt(n, r) && key_is_vacant(n))

inline set_key(n, r) {
  printf("node %d sets the key for round %d\n", n, r);
  write_key(n, r);
#if CLASSIC
  answer(n, r, SENT, SAID_YES)
#else
  when(node[n].progress[r] == SENT, node[n].progress[r] = KEY_SET)
#endif
}

#define can_set_record(n, r) (is_attempt(n, r) && record_allows_attempt(n))

inline set_record(n, r) {
  printf("node %d runs SET NX on the record for round %d\n", n, r);
  when(!has_record(n), write_record(n, r));
  answer(n, r, KEY_SET, SAID_YES)
}

#define can_claim(n, r) (can_set_key(n, r) && record_allows_attempt(n))

inline claim(n, r) {
  printf("node %d runs the claim of round %d\n", n, r);
  write_key(n, r);
  write_record(n, r);
  answer(n, r, SENT, SAID_YES)
}

#define can_renew(n, r) \
  (is_renewal(n, r) && (key_is_vacant(n) || node[n].data.key == round[r].token) && \
   (!has_record(n) || has_record_of(n, r) || (!RULE(RESTORE_HEEDS_RECORD) && key_is_vacant(n))))

inline renew(n, r) {
  printf("node %d runs the renewal of round %d\n", n, r);
  j = (key_is_vacant(n) -> SAID_RESTORED : SAID_YES);
  write_key(n, r);
  if
  :: CLASSIC || !RULE(RENEWAL_WRITES_RECORD)
  :: RULE(NEWER_RECORD_STAYS) && has_record_of(n, r) && node[n].data.record > r
  :: else -> write_record(n, r)
  fi;
  answer(n, r, SENT, j)
}

#define release_takes_record(n, r) (has_record_of(n, r) || (has_record(n) && !RULE(RELEASE_NAMES_TOKEN)))
#define can_release(n, r) \
  (is_attempt(n, r) && is_cleaned_up(r) && (node[n].data.key == r || release_takes_record(n, r)))

inline release(n, r) {
  printf("node %d runs the release of token %d\n", n, r);
  when(node[n].data.key == r, delete_key(n));
  when(release_takes_record(n, r), delete_record(n))
}

/* Any number of processes may watch a record, on any node. The one with the greatest count stands for them all. */
#define can_drop(n, r) \
  (round[r].shown && round[r].watched + !RULE(WATCH_WHOLE_SPAN) >= round[r].span && has_record_of(n, r) && \
   (version(node[n].data.record) <= version(r) || !RULE(DROP_NAMES_VERSION)))

inline drop(n, r) {
  printf("node %d drops its record for a watcher of round %d\n", n, r);
  delete_record(n)
}

#define can_store_count(n, r) (node[n].data.record == r || (has_record_of(n, r) && !RULE(COUNT_NAMES_VERSION)))

inline store_count(n, r) {
  node[n].data.record_watched =
    add_count(node[n].data.record_watched, round[r].watched, round[r].span, RULE(RECORD_KEEPS_GREATER));
  printf("node %d stores the count %d for a watcher of round %d\n", n, node[n].data.record_watched, r)
}

/* The watchers so far have exited, and a new one goes on from what it reads. */
#define can_take_over(n, r) (node[n].data.record == r)

inline take_over(n, r) {
  note_new_watcher(r);
  round[r].watched = node[n].data.record_watched;
  printf("a new watcher of round %d reads the count %d on node %d\n", r, round[r].watched, n)
}
