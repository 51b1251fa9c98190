/* Standing claims: a release grants a claim that the node has refused, and its waiter keeps one token meanwhile. */

#if STANDING
#define is_waiting(c) (is_waiter(c) && client[c].token != NONE && !client[c].is_granted)
#define can_claim_again(c) (has_rounds_left(c) && is_waiting(c))

/* A reclaim is a claim that finds its own token, which a release or an earlier claim has put there. */
#define is_reclaim(n, r) (node[n].data.key == round[r].token)

#define can_rerun_claim(n, r) \
  (is_claim(r) && is_contested(n) && \
   ((key_is_vacant(n) && !has_record(n)) || \
    (is_reclaim(n, r) && (!has_record(n) || has_record_of(n, r) || !RULE(RECLAIM_HEEDS_RECORD)))))

inline rerun_claim(n, r) {
  printf("node %d runs the claim of round %d\n", n, r);
  if
  :: CLASSIC || (is_reclaim(n, r) && !RULE(RECLAIM_WRITES_RECORD))
  :: RULE(RECLAIM_KEEPS_NEWER) && has_record_of(n, r) && node[n].data.record >= r
  :: else -> write_record(n, r)
  fi;
  write_key(n, r);
  answer(n, r, SENT, SAID_YES)
}

/* The queue can refuse a claim even if the key is vacant. */
#define can_stand(n, r) (is_claim(r) && is_contested(n))

inline stand(n, r) {
  printf("node %d refuses the claim of round %d, which stands\n", n, r);
  node[n].data.standing[sender(r)] = r
}

/* Anybody's release may run at any time, and need not grant. So a grant is a step of its own, and a claim that lapses
 * or is deleted is the same as one that is never granted.
 */
#define can_grant(n, r) \
  (node[n].data.standing[sender(r)] == r && (key_is_vacant(n) || !RULE(GRANT_HEEDS_KEY)) && \
   (!has_record(n) || !RULE(GRANT_HEEDS_RECORD)))

/* The model keeps one notice for each node and round. This step lets the older of two be the one that arrives. */
#define can_grant_unheard(n, r) (can_grant(n, r) && has_notice(n, r))

inline grant_unheard(n, r) {
  printf("a release on node %d grants the standing claim of round %d\n", n, r);
  node[n].data.standing[sender(r)] = NONE;
  write_key(n, r);
  when(!CLASSIC && RULE(GRANT_WRITES_RECORD), write_record(n, r))
}

inline grant(n, r) {
  grant_unheard(n, r);
  when(may_count_notice(n, r), send_notice(n, r); when(!LATE_NOTICES, hear_notice(n, r)))
}

/* Only controls take this step. The waiter forgets the votes that it has, as after any clean-up. */
#define can_keep_token(c) (is_waiting(c) && (!RULE(CLEAN_UP_ENDS_TOKEN) || !RULE(CLEAN_UP_ENDS_NOTICES)))

inline clean_up_and_keep_token(c) {
  printf("client %d releases token %d, and keeps it\n", c, client[c].token);
  round[client[c].token].has_clean_up = true;
  for (j : client[c].token .. latest_round(c)) {
    for (i : 0 .. NODES - 1) {
      node[i].progress[j] = UNCOUNTED
    }
    when(RULE(CLEAN_UP_ENDS_NOTICES), close_round(j))
  }
  skip
}
#endif
