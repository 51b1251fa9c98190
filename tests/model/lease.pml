/* A client's side of a lease: its rounds, the quorum, and the assertion that there is one holder. */

#define has_rounds_left(c) (client[c].rounds_sent < (c == 0 -> ROUNDS_A : ROUNDS_B))
#define can_attempt(c) (has_rounds_left(c) && client[c].token == NONE)
#define can_extend(c) (has_rounds_left(c) && client[c].valid > 0)

#define is_vetted(n, c) (node[n].link[c].watched == MAX_TTL || node[n].link[c].believed == MAX_TTL)

inline send_round(c, asked) {
  next = c * ROUNDS_A + client[c].rounds_sent;
  client[c].rounds_sent++;
  if
  :: client[c].token == NONE -> client[c].token = next
  :: else
  fi;
  client[c].promised = (RULE(SPAN_COVERS_PROMISES) -> greater(client[c].promised, asked) : asked);
  printf("client %d sends round %d: token %d, ttl %d, span %d\n", c, next, client[c].token, asked, client[c].promised);

  round[next].token = client[c].token;
  round[next].left = asked;
  round[next].ttl = (HAS_KEY_TIMERS -> asked : 0);
  round[next].deadline = (HAS_DEADLINES -> client[c].promised : 0);
  round[next].span = (RULE(LOWERING_IS_SECOND_STEP) -> 0 : client[c].promised);
  round[next].watch_left = (RULE(WATCH_WHOLE_SPAN) -> client[c].promised : (client[c].promised + 1) / 2);
  if
  :: MODE == CLASSIC -> round[next].watch_left = 0; client[c].promised = 0
  :: else
  fi;

  /* Whether a vote can count is fixed now. */
  for (i : 0 .. NODES - 1) {
    if
    :: reaches(c, i) && (is_vetted(i, c) || !RULE(GUARD)) ->
      node[i].progress[next] = (is_contested(i) -> SENT : VOTED_YES)
    :: else
    fi
  }
  round[next].shown = SPLIT && MODE != CLASSIC;
  note_send(next)
}

inline close_round(r) {
  round[r].left = 0;
  for (k : 0 .. NODES - 1) {
    node[k].progress[r] = UNCOUNTED
  }
  skip
}

/* Ends a lease or a failed attempt. From now on its release is on the way. */
inline give_up(c) {
  printf("client %d releases token %d\n", c, client[c].token);
  for (j : 0 .. ROUNDS - 1) {
    if
    :: sender(j) == c -> close_round(j)
    :: else
    fi
  }
  client[c].token = NONE;
  client[c].promised = 0;
  client[c].valid = 0
}

/* Counting at once makes the longest lease, so it covers every late or lost reply. */
inline count_votes(r) {
  count = 0;
  kept = 0;
  for (k : 0 .. NODES - 1) {
    count = count + (node[k].progress[r] >= VOTED_YES);
    kept = kept + (node[k].progress[r] == VOTED_YES)
  }
  /* With no vote from a node that kept the key, a quorum was without it, and that is a loss. */
  if
  :: count >= (RULE(MAJORITY) -> QUORUM : QUORUM - 1) && kept > 0 ->
    note_confirmed(r);
    client[sender(r)].valid = greater(client[sender(r)].valid, round[r].left);
    printf("  client %d holds the lock for %d\n", sender(r), client[sender(r)].valid);
    close_round(r);
    two_holders = client[0].valid > 0 && client[1].valid > 0;
    assert(!two_holders)
  :: else
  fi
}

#define awaits_stamp(n, r) (node[n].progress[r] == SAID_YES || node[n].progress[r] == SAID_RESTORED)

/* A round that would read another id here was made UNCOUNTED when the stamp went. */
inline read_stamp(n, r) {
  printf("  node %d's vote counts for round %d\n", n, r);
  node[n].progress[r] = (node[n].progress[r] == SAID_YES -> VOTED_YES : VOTED_RESTORED);
  count_votes(r)
}

/* The stamp is read in a step of its own only where something can remove it in between. */
inline answer(n, r, from, reply) {
  if
  :: node[n].progress[r] == from ->
    node[n].progress[r] = reply;
    if
    :: !is_frail(n) -> read_stamp(n, r)
    :: else
    fi
  :: else
  fi
}
