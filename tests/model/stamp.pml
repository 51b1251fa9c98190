/* The health check, the stamp, and what a client concludes about the age of a node's memory. */

/* A stamp that is old and cannot be lost has nothing to tell, so its node stays vetted. */
#define is_checked(n) (FIRST_USE || is_frail(n))
#define can_check(n, c) (is_checked(n) && (POOLED -> c == 0 : reaches(c, n)))
#define can_name(n, c) (can_check(n, c) && node[n].link[c].has_id && node[n].stamp.present)

/* A wrong clock is at its worst when it makes a memory look old, and a witness young. */
#define on_node_clock(age) (NODE_CLOCKS == RIGHT -> age : MAX_TTL)
#define on_client_clock(age) (CLIENT_CLOCKS == RIGHT -> age : MAX_TTL)

#define age_by_date(s) \
  lesser(on_node_clock(s.age_by_node), (RULE(DATE_HEEDS_CLIENT_CLOCK) -> on_client_clock(s.age_by_client) : MAX_TTL))
#define since_boot(n) (node[n].booted_behind || !RULE(UPTIME_HEEDS_CLIENT_CLOCK) -> MAX_TTL : node[n].uptime)
#define age_by_uptime(n) lesser(on_node_clock(node[n].uptime), on_client_clock(since_boot(n)))

#define is_usable(s) (s.present && !(s.from_other_run && RULE(STAMP_NAMES_RUN)))
/* The rule asks only the client's clock. The control also asks the witness's own, which a step back can silence. */
#define is_witness(s) \
  (is_usable(s) && s.dated && CLIENT_CLOCKS == RIGHT && s.age_by_client == MAX_TTL && \
   (RULE(WITNESS_IGNORES_NODE_CLOCK) || NODE_CLOCKS == RIGHT))

inline write_stamp(n, is_present, is_dated, ticks) {
  node[n].stamp.present = is_present;
  node[n].stamp.from_other_run = false;
  node[n].stamp.wiped = false;
  node[n].stamp.dated = is_dated;
  node[n].stamp.age_at_dating = 0;
  node[n].stamp.age_by_node = ticks;
  node[n].stamp.age_by_client = ticks;
  node[n].stamp.watched = ticks
}

/* No vote that has yet to read the stamp can count now, so what was known of the old id is of no more use. */
inline void_id(n) {
  for (i : 0 .. CLIENTS - 1) {
    if
    :: reaches(i, n) || POOLED ->
      node[n].link[i].knew_another = !FRESH_PROCESSES && (node[n].link[i].has_id || node[n].link[i].knew_another);
      node[n].link[i].has_id = false;
      node[n].link[i].watched = 0;
      node[n].link[i].believed = 0
    :: else
    fi
  }
  for (i : 0 .. ROUNDS - 1) {
    node[n].progress[i] = (node[n].progress[i] >= VOTED_YES || !RULE(GUARD) -> node[n].progress[i] : UNCOUNTED)
  }
  skip
}

/* Once a stamp is dated or wiped, nobody reads the uptime before the next restart. */
inline forget_uptime(n) {
  if
  :: RULE(FLUSH_COUNTERS) -> node[n].uptime = MAX_TTL; node[n].booted_behind = false
  :: else
  fi
}

/* Brings equivalent states of knowledge to one form. */
inline pool_knowledge(n) {
#if POOLED
  most_watched = greater(node[n].link[0].watched, node[n].link[1].watched);
  most_believed = greater(node[n].link[0].believed, node[n].link[1].believed);
  if
  :: is_checked(n) && (node[n].link[0].has_id || node[n].link[1].has_id) ->
    node[n].stamp.watched = most_watched;
    for (k : 0 .. CLIENTS - 1) {
      node[n].link[k].has_id = true;
      node[n].link[k].watched = most_watched;
      node[n].link[k].believed = most_believed
    }
    skip
  :: else
  fi;
#endif
  /* After dating, a belief matters only where it is ahead of the watch. */
  for (k : 0 .. CLIENTS - 1) {
    if
    :: node[n].stamp.dated && node[n].link[k].believed <= node[n].link[k].watched -> node[n].link[k].believed = 0
    :: else
    fi
  }
  skip
}

inline weigh_witnesses(n, hears_next, hears_last) {
  heard = 1 + hears_next + hears_last;
  witnesses = (hears_next && is_witness(node[(n + 1) % NODES].stamp)) +
    (hears_last && is_witness(node[(n + 2) % NODES].stamp));
  trusts_uptime = heard >= QUORUM && !(RULE(WITNESSES) && witnesses > 0 && witnesses + NODES - heard >= QUORUM)
}

/* Only for an undated stamp does it matter whom else the client has heard. */
#define can_weigh(n, c) \
  (can_check(n, c) && !(is_usable(node[n].stamp) && (node[n].stamp.dated || node[n].stamp.wiped)))

/* The flags say which of the other two nodes the client has health replies from. */
inline check(n, c, hears_next, hears_last) {
  if
  :: !is_usable(node[n].stamp) ->
    void_id(n);
    write_stamp(n, true, false, 0);
    node[n].stamp.wiped = node[n].flushed && RULE(FLUSH_COUNTERS);
    node[n].flushed = false
  :: else
  fi;
  node[n].link[c].has_id = true;
  node[n].link[c].watched = greater(node[n].link[c].watched, node[n].stamp.watched);

#if READS_DATES
  weigh_witnesses(n, hears_next, hears_last);
  if
  :: node[n].link[c].knew_another -> j = 0
  :: else ->
    if
    :: node[n].stamp.dated -> j = age_by_date(node[n].stamp)
    :: else -> j = (!node[n].stamp.wiped && trusts_uptime -> age_by_uptime(n) : 0)
    fi
  fi;
  node[n].link[c].believed = greater(node[n].link[c].believed, j);
#endif
  pool_knowledge(n);
  printf("client %d checks node %d: watched %d, believed %d\n", c, n, node[n].link[c].watched, node[n].link[c].believed)
}

#define can_date_or_raise(n, c) \
  (can_name(n, c) && ((READS_DATES && !node[n].stamp.dated) || node[n].link[c].watched > node[n].stamp.watched))

/* A later health check, which names the id. Its ages are taken as it runs, since a late one has smaller ones. */
inline name_stamp(n, c) {
  printf("client %d names the stamp of node %d\n", c, n);
  node[n].stamp.watched = greater(node[n].stamp.watched, node[n].link[c].watched);
  if
  :: READS_DATES && !node[n].stamp.dated ->
    node[n].stamp.dated = true;
    node[n].stamp.wiped = false;
    node[n].stamp.age_at_dating = (RULE(LOWERED_DATE_ADDS_NO_AGE) -> 0 : node[n].link[c].believed);
    node[n].stamp.age_by_node = on_node_clock(node[n].link[c].believed);
    node[n].stamp.age_by_client = on_client_clock(node[n].link[c].believed);
    forget_uptime(n)
  :: else
  fi;
  pool_knowledge(n)
}

/* With the rule in place age_at_dating is always 0, so the sender's wall time becomes the time of birth. */
#define lowered_age(n, c) lesser(node[n].stamp.age_at_dating + node[n].link[c].watched, MAX_TTL)
#define can_lower_date(n, c) (can_name(n, c) && node[n].stamp.dated && lowered_age(n, c) > node[n].stamp.age_by_client)

/* The same check at its latest: it carries a wall time that was read when the id was first seen. */
inline lower_date(n, c) {
  printf("node %d lowers its stamp's date for a late check of client %d\n", n, c);
  node[n].stamp.age_by_client = lowered_age(n, c)
}
