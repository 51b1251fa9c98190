/* What the rest of the model does for standing claims. Without STANDING it is nothing, and adds no state. */

#if !STANDING
#define is_claim(r) false
#define version(r) (r)
#define is_cleaned_up(r) (client[sender(r)].token != r)
#define expect_notices(r) skip
#define end_subscription(n, c) skip
#define ignore_notices(n, c) skip
#define close_notices(r) skip
#define end_wait(r) skip
#define start_afresh(c) skip
#define copy_standing(to, from) skip
#define clear_standing(data) skip
#else

/* A plain acquire never waits. So if there are any, client 1 makes them, and only client 0 is a waiter. */
#define is_waiter(c) (!PLAIN_ACQUIRES || (c) == 0)

#define is_claim(r) round[r].is_claim
#define version(r) ((r) - round[r].repeats_version)
#define is_cleaned_up(r) (client[sender(r)].token != r || round[r].has_clean_up)

/* A node that is a voter now may answer this round with a notice. */
inline expect_notices(r) {
  round[r].is_claim = is_waiter(sender(r)) && !client[sender(r)].is_granted;
  for (i : 0 .. NODES - 1) {
    node[i].notice[r].is_expected = is_claim(r) && is_contested(i) && !node[i].link[sender(r)].is_cut_off &&
                                    (node[i].progress[r] == SENT || !RULE(NOTICE_NEEDS_VOTER));
    node[i].notice[r].skips_counter =
      !RULE(NOTICE_MEETS_LAST_CHECK) && !node[i].link[sender(r)].seen_counter && !node[i].link[sender(r)].seen_mark
  }
  skip
}

/* What the node has sent on the old connection can still arrive. */
inline end_subscription(n, c) {
  for (k : 0 .. ROUNDS - 1) {
    when(sender(k) == c, node[n].notice[k].is_expected = false)
  }
  skip
}

inline remove_notice(n, r) {
  node[n].notice[r].is_on_its_way = false;
  node[n].notice[r].has_known_stamp = false;
  node[n].notice[r].counter = 0;
  node[n].notice[r].mark = 0
}

inline ignore_notice(n, r) {
  node[n].notice[r].is_expected = false;
  remove_notice(n, r)
}

inline ignore_notices(n, c) {
  for (k : 0 .. ROUNDS - 1) {
    when(sender(k) == c, ignore_notice(n, k))
  }
  skip
}

inline close_notices(r) {
  for (k : 0 .. NODES - 1) {
    ignore_notice(k, r)
  }
  skip
}

/* The waiter's other claims stay open, which only adds runs. */
inline end_wait(r) {
  when(!RULE(RENEWAL_PASSES_CLAIMS) && !client[sender(r)].is_granted && r < latest_round(sender(r)) &&
       has_rounds_left(sender(r)), round[next_round(sender(r))].repeats_version = true);
  client[sender(r)].is_granted = true
}

#define start_afresh(c) client[c].is_granted = false

#define copy_standing(to, from) to.standing[0] = from.standing[0]; to.standing[1] = from.standing[1]
#define clear_standing(data) data.standing[0] = NONE; data.standing[1] = NONE
#endif
