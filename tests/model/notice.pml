/* The notice of a grant: what the node puts into it, and whether the client counts it as a vote. */

#if STANDING
#define has_notice(n, r) node[n].notice[r].is_on_its_way
#define knows_stamp(n, c) (node[n].data.stamp != NO_ID && has_same_stamp(n, c))

/* A client that comes to know another stamp ignores the notices for all its open rounds. So the stamp can be compared
 * here, though the counter and the mark must wait for the notice's arrival.
 */
#define may_count_notice(n, r) \
  (node[n].notice[r].is_expected && (BLIND_CALLERS || !is_blind(n, sender(r))) && \
   (knows_stamp(n, sender(r)) || !RULE(NOTICE_HAS_STAMP)))

inline send_notice(n, r) {
  printf("  it sends a notice\n");
  node[n].notice[r].is_on_its_way = true;
  node[n].notice[r].has_known_stamp = knows_stamp(n, sender(r));
  node[n].notice[r].counter = node[n].counter;
  node[n].notice[r].mark = node[n].link[sender(r)].mark
}

#define notice_is_behind(n, r) \
  (RULE(NOTICE_HAS_COUNTER) && node[n].notice[r].has_known_stamp && !node[n].notice[r].skips_counter && \
   (node[n].notice[r].counter < node[n].link[sender(r)].seen_counter || \
    (RULE(NOTICE_HAS_MARK) && node[n].notice[r].mark < node[n].link[sender(r)].seen_mark)))

/* A notice changes nothing that the client knows of the node, whether it counts or not. */
inline hear_notice(n, r) {
  printf("node %d's notice for round %d arrives\n", n, r);
  if
  :: notice_is_behind(n, r) -> remove_notice(n, r)
  :: else ->
    ignore_notice(n, r);
    next = (RULE(NOTICE_NAMES_VERSION) || client[sender(r)].is_granted -> r : latest_round(sender(r)));
    when(!RULE(VALID_FROM_SENDING), round[next].left = MAX_TTL);
    note_notice(n, next);
    node[n].progress[next] = SAID_YES;
    count_vote(n, next)
  fi
}
#endif
