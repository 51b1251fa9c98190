/* The commands that read and write a node's key and record. A refusal changes nothing, so it is not a step. */

#define is_attempt(n, r) (round[r].token == r && is_contested(n))
#define is_renewal(n, r) (round[r].token < r && is_contested(n))

#define key_is_vacant(n) (node[n].key == NONE)
#define has_record(n) (node[n].record != NONE)
#define has_record_of(n, r) (has_record(n) && round[node[n].record].token == round[r].token)

/* A wrong client clock is at its worst when it is past every deadline. A right one is read as the command runs, which
 * is later than the real reading and so frees more. A control must not profit from that, so there it has to be fresh.
 */
#define is_over(n, r) \
  (MODE == CONFIRMED && (CLIENT_CLOCKS == WRONG || (node[n].deadline == 0 && round[r].age == 0)))

inline write_key(n, r) {
  node[n].key = round[r].token;
  node[n].key_left = greater(node[n].key_left, round[r].ttl)
}

inline delete_key(n) {
  node[n].key = NONE;
  node[n].key_left = 0
}

/* The watch starts with the first copy on any node, which is the earliest that a reply can show it. */
inline write_record(n, r) {
  node[n].record = r;
  node[n].deadline = round[r].deadline;
  round[r].shown = true
}

inline delete_record(n) {
  node[n].record = NONE;
  node[n].deadline = 0
}

#define can_set_key(n, r) (is_attempt(n, r) && key_is_vacant(n))

inline set_key(n, r) {
  printf("node %d sets the key for round %d\n", n, r);
  write_key(n, r);
#if MODE == CLASSIC
  answer(n, r, SENT, SAID_YES)
#else
  node[n].progress[r] = (node[n].progress[r] == SENT -> KEY_SET : node[n].progress[r])
#endif
}

#define can_set_record(n, r) (is_attempt(n, r) && (!has_record(n) || !RULE(ACQUIRE_HEEDS_RECORD)))

inline set_record(n, r) {
  printf("node %d runs SET NX on the record for round %d\n", n, r);
  if
  :: !has_record(n) -> write_record(n, r)
  :: else
  fi;
  answer(n, r, KEY_SET, SAID_YES)
}

#define record_allows_claim(n, r) (!has_record(n) || is_over(n, r) || !RULE(ACQUIRE_HEEDS_RECORD))
#define can_claim(n, r) (can_set_key(n, r) && (record_allows_claim(n, r) || !RULE(LOWERING_IS_SECOND_STEP)))

inline claim(n, r) {
  printf("node %d runs the claim of round %d\n", n, r);
  if
  :: record_allows_claim(n, r) ->
    write_key(n, r);
    write_record(n, r);
    answer(n, r, SENT, SAID_YES)
  :: else ->
    /* Only the control gets here. It lowers the deadline to the claim's wall time plus the span. */
    node[n].deadline = lesser(node[n].deadline, minus(round[node[n].record].span, round[r].age));
    printf("  refused, and the deadline is now in %d\n", node[n].deadline)
  fi
}

#define record_allows_renewal(n, r) \
  (!has_record(n) || has_record_of(n, r) || is_over(n, r) || (!RULE(RESTORE_HEEDS_RECORD) && key_is_vacant(n)))
#define can_renew(n, r) \
  (is_renewal(n, r) && (key_is_vacant(n) || node[n].key == round[r].token) && record_allows_renewal(n, r))

inline renew(n, r) {
  printf("node %d runs the renewal of round %d\n", n, r);
  j = (key_is_vacant(n) -> SAID_RESTORED : SAID_YES);
  write_key(n, r);
  if
  :: MODE == CLASSIC || !RULE(RENEWAL_WRITES_RECORD)
  :: RULE(NEWER_RECORD_STAYS) && has_record_of(n, r) && node[n].record > r
  :: else -> write_record(n, r)
  fi;
  answer(n, r, SENT, j)
}

#define release_takes_record(n, r) (has_record_of(n, r) || (has_record(n) && !RULE(RELEASE_NAMES_TOKEN)))
#define can_release(n, r) \
  (is_attempt(n, r) && client[sender(r)].token != r && (node[n].key == r || release_takes_record(n, r)))

inline release(n, r) {
  printf("node %d runs the release of token %d\n", n, r);
  if
  :: node[n].key == r -> delete_key(n)
  :: else
  fi;
  if
  :: release_takes_record(n, r) -> delete_record(n)
  :: else
  fi
}

/* Anyone may be the watcher, and may have seen the record on any node. */
#define can_drop(n, r) \
  (round[r].shown && round[r].watch_left == 0 && has_record_of(n, r) && \
   (node[n].record <= r || !RULE(DROP_NAMES_VERSION)))

inline drop(n, r) {
  printf("node %d drops its record for a watcher of round %d\n", n, r);
  delete_record(n)
}

/* On a right clock, the time of the reply plus the span is the end of the watch. */
#define can_lower(n, r) \
  (round[r].shown && has_record_of(n, r) && node[n].record <= r && node[n].deadline > round[r].watch_left)

inline lower(n, r) {
  printf("node %d lowers its deadline for a watcher of round %d\n", n, r);
  node[n].deadline = round[r].watch_left
}
