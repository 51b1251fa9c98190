/* A client's side of a lease: its rounds, the quorum, and the assertion that there is one holder. */

#define may_yet_hold(c) (has_rounds_left(c) || client[c].promised > 0 || client[c].valid > 0)

/* A client with no token makes an attempt, and one with a valid lease renews or extends it. */
#define can_send(c) (has_rounds_left(c) && (client[c].token == NONE || client[c].valid > 0))

inline send_round(c, asked) {
  next = next_round(c);
  client[c].rounds_sent++;
  when(client[c].token == NONE, client[c].token = next);
  client[c].promised = greater(client[c].promised, asked);
  printf("client %d sends round %d: token %d, ttl %d\n", c, next, client[c].token, asked);

  round[next].token = client[c].token;
  round[next].left = asked;
  round[next].ttl = (CLASSIC -> asked : 0);
  when(!CLASSIC, round[next].span = (RULE(SPAN_COVERS_PROMISES) -> client[c].promised : asked));
  round[next].shown = SPLIT && !CLASSIC;

  /* A node that is still guarded now has no vote in this round. */
  for (i : 0 .. NODES - 1) {
    when(reaches(c, i) && is_vetted(i, c), node[i].progress[next] = (is_contested(i) -> SENT : VOTED_YES))
  }
  expect_notices(next);
  note_send(next)
}

inline close_round(r) {
  round[r].left = 0;
  close_notices(r);
  for (k : 0 .. NODES - 1) {
    node[k].progress[r] = UNCOUNTED
  }
  skip
}

/* A failed attempt is released, and so is a lost lease once it has run out. Any lease may be lost, since a loss only
 * means that its client sends no more rounds and hears no more replies.
 */
#define can_clean_up(c) (client[c].token != NONE && (client[c].valid == 0 || !RULE(LOST_LEASE_RUNS_OUT)))

/* From now on the release is on its way. */
inline clean_up(c) {
  printf("client %d releases token %d\n", c, client[c].token);
  for (j : 0 .. ROUNDS - 1) {
    when(sender(j) == c, close_round(j))
  }
  client[c].token = NONE;
  start_afresh(c);
  client[c].promised = 0
}

inline finish_work(c) {
  printf("client %d ends its lease\n", c);
  client[c].valid = 0;
  clean_up(c)
}

/* Counting at once makes the longest lease, so it covers every late or lost reply. */
inline count_vote(n, r) {
  printf("  node %d's vote counts for round %d\n", n, r);
  node[n].progress[r] = (node[n].progress[r] == SAID_YES -> VOTED_YES : VOTED_RESTORED);
  for (k : 0 .. NODES - 1) {
    count = count + (node[k].progress[r] >= VOTED_YES);
    kept = kept + (node[k].progress[r] == VOTED_YES)
  }
  /* With no vote from a node that kept the key, a quorum was without it, and that is a loss. */
  if
  :: count >= (RULE(MAJORITY) -> QUORUM : QUORUM - 1) && kept > 0 ->
    note_confirmed(r);
    end_wait(r);
    client[sender(r)].valid = greater(client[sender(r)].valid, round[r].left);
    printf("  client %d holds the lock for %d\n", sender(r), client[sender(r)].valid);
    close_round(r);
    two_holders = client[0].valid > 0 && client[1].valid > 0;
    assert(!two_holders)
  :: else
  fi
}

/* A vote is followed by a read of the stamp and the counter. That is a step of its own only on a frail node. */
inline answer(n, r, from, reply) {
  if
  :: node[n].progress[r] == from -> node[n].progress[r] = reply; when(!is_frail(n), count_vote(n, r))
  :: else
  fi
}

#define can_read_stamp(n, r) \
  ((node[n].progress[r] == SAID_YES || node[n].progress[r] == SAID_RESTORED) && \
   (BLIND_CALLERS || !is_blind(n, sender(r))))

inline read_stamp(n, r) {
  printf("node %d shows its stamp and its counter to round %d\n", n, r);
  if
  :: RULE(VOTE_READS_STAMP) && !has_same_stamp(n, sender(r)) -> node[n].progress[r] = UNCOUNTED
  :: RULE(VOTE_READS_COUNTER) && went_back(n, sender(r)) -> find_void(n, sender(r))
  :: else -> node[n].link[sender(r)].seen_counter = node[n].counter; count_vote(n, r)
  fi
}
