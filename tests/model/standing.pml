/* Standing claims: a release grants a claim that the node has refused, and its notice is a vote. */

#if STANDING
#define can_claim_again(c) (has_rounds_left(c) && client[c].token != NONE && !client[c].is_granted)

/* A claim may also find its own token, which a release or an earlier claim has put there. */
#define can_rerun_claim(n, r) \
  (is_claim(r) && is_contested(n) && \
   ((key_is_vacant(n) && !has_record(n)) || \
    (node[n].data.key == round[r].token && (!has_record(n) || has_record_of(n, r)))))

inline rerun_claim(n, r) {
  printf("node %d runs the claim of round %d\n", n, r);
  write_key(n, r);
  when(!has_record(n) || node[n].data.record <= r, write_record(n, r));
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
  (node[n].data.standing[sender(r)] == r && key_is_vacant(n) && (!has_record(n) || !RULE(GRANT_HEEDS_RECORD)))

#define notice_counts(n, r) \
  (node[n].may_notify[r] && (BLIND_CALLERS || !is_blind(n, sender(r))) && \
   (has_same_stamp(n, sender(r)) || !RULE(NOTICE_HAS_STAMP)) && \
   (!went_back(n, sender(r)) || !RULE(NOTICE_HAS_COUNTER)))

/* The notice arrives at once. Whatever the client hears before a later one can only make it count less. */
inline grant(n, r) {
  printf("a release on node %d grants the standing claim of round %d, and sends a notice\n", n, r);
  node[n].data.standing[sender(r)] = NONE;
  write_key(n, r);
  write_record(n, r);
  when(notice_counts(n, r), node[n].may_notify[r] = false; node[n].progress[r] = SAID_YES; count_vote(n, r))
}
#endif
