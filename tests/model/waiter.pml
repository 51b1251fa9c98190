/* What the rest of the model does for standing claims. Without STANDING it is nothing, and adds no state. */

#if !STANDING
#define is_claim(r) false
#define expect_notices(r) skip
#define ignore_notices(n, c) skip
#define close_notices(r) skip
#define end_wait(c) skip
#define start_afresh(c) skip
#define copy_standing(to, from) skip
#define clear_standing(data) skip
#else

#define is_claim(r) round[r].is_claim

/* A node that is a voter now may answer this round with a notice. */
inline expect_notices(r) {
  round[r].is_claim = !client[sender(r)].is_granted;
  for (i : 0 .. NODES - 1) {
    node[i].may_notify[r] = is_claim(r) && node[i].progress[r] == SENT
  }
  skip
}

inline ignore_notices(n, c) {
  for (k : 0 .. ROUNDS - 1) {
    when(sender(k) == c, node[n].may_notify[k] = false)
  }
  skip
}

inline close_notices(r) {
  for (k : 0 .. NODES - 1) {
    node[k].may_notify[r] = false
  }
  skip
}

/* The waiter's other claims stay open, which only adds runs. */
#define end_wait(c) client[c].is_granted = true
#define start_afresh(c) client[c].is_granted = false

#define copy_standing(to, from) to.standing[0] = from.standing[0]; to.standing[1] = from.standing[1]
#define clear_standing(data) data.standing[0] = NONE; data.standing[1] = NONE
#endif
