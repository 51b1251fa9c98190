/* The restart guard: the health check, the stamp and the rollback counter. */

#define can_check(n, c) (is_frail(n) && reaches(c, n))

#define is_watching(n, c) (node[n].link[c].stamp != NO_ID && !node[n].link[c].is_void)
#define is_vetted(n, c) (!node[n].link[c].is_cut_off && node[n].link[c].watched + !RULE(WATCH_WHOLE_GUARD) >= MAX_TTL)
#define has_same_stamp(n, c) (node[n].link[c].stamp == node[n].data.stamp)

#define mark_is_lower(n, c) (RULE(OWN_MARK) && node[n].link[c].mark < node[n].link[c].seen_mark)
#define went_back(n, c) \
  (has_same_stamp(n, c) && (node[n].counter < node[n].link[c].seen_counter || mark_is_lower(n, c)))

/* Votes that have yet to read the stamp will not count. */
inline discard_votes(n, c) {
  for (k : 0 .. ROUNDS - 1) {
    when(sender(k) == c && node[n].progress[k] < VOTED_YES, node[n].progress[k] = UNCOUNTED)
  }
  skip
}

inline stop_watching(n, c) {
  discard_votes(n, c);
  when(RULE(LOSS_ENDS_NOTICES), ignore_notices(n, c));
  node[n].link[c].is_cut_off = false;
  node[n].link[c].watched = 0;
  node[n].link[c].counts_alone = false;
  node[n].link[c].seen_counter = 0;
  node[n].link[c].seen_mark = 0
}

inline find_void(n, c) {
  printf("  client %d guards node %d, and will replace its stamp\n", c, n);
  stop_watching(n, c);
  node[n].link[c].is_void = true
}

/* A new process takes the client's place. It has no mark, and believes what is stored. Doing that for one node at a
 * time, and in the middle of a lease, only adds runs.
 */
inline start_process(n, c) {
  printf("a new process takes over as client %d on node %d\n", c, n);
  note_new_process(c);
  ignore_notices(n, c);
  stop_watching(n, c);
  node[n].link[c].stamp = NO_ID;
  node[n].link[c].is_void = false;
  node[n].link[c].has_old_history = false;
  node[n].link[c].mark = 0;
  node[n].link[c].can_notice = false
}

/* A client that knew this id now knows a dead one. It learns that at its next check, and until then its votes fail.
 * Stopping its watch now only saves states, unless a notice with that id can still be on its way.
 */
inline retire_id(n, c) {
  node[n].link[c].stamp = DEAD_ID;
  node[n].link[c].is_void = false;
  node[n].link[c].has_old_history = false;
  when(RULE(VOTE_READS_STAMP) && RULE(NOTICE_HAS_STAMP) && RULE(COUNT_NAMES_STAMP) && !LATE_NOTICES,
       stop_watching(n, c))
}

/* Only values under the snapshot's stamp are ever compared, so the counter and the marks can start again. */
inline write_stamp(n, id, ticks) {
  for (i : 0 .. CLIENTS - 1) {
    when(node[n].link[i].stamp == UNSAVED_ID, retire_id(n, i));
    node[n].link[i].mark = 0
  }
  node[n].counter = 0;
  node[n].data.stamp = id;
  node[n].data.stamp_watched = ticks;
  node[n].stamp_has_old_history = false
}

/* The script cannot read the history, so it writes the one that the client read in its last check. */
inline replace_stamp(n, c) {
  printf("  the stamp is replaced\n");
  if
  :: !RULE(UPTIME_PROVES_NOTHING) && node[n].data.stamp == NO_ID -> write_stamp(n, UNSAVED_ID, MAX_TTL)
  :: !RULE(STAMP_STARTS_AT_ZERO) -> j = node[n].data.stamp_watched; write_stamp(n, UNSAVED_ID, j)
  :: !RULE(STAMP_GETS_NEW_ID) && node[n].data.stamp != NO_ID -> node[n].data.stamp_watched = 0
  :: !RULE(NOTICER_REPLACES_STAMP) && node[n].is_rolled_back && !node[n].stamp_has_old_history
  :: else -> write_stamp(n, UNSAVED_ID, 0)
  fi;
  node[n].stamp_has_old_history = node[n].link[c].has_old_history;
  node[n].is_rolled_back = false
}

/* The node's side of a health check, whose reply may be lost. It carries the client's id, count and last mark. A late
 * one would only carry a smaller count.
 */
inline run_check(n, c) {
  printf("node %d runs a check of client %d\n", n, c);
  if
  :: node[n].link[c].is_void && has_same_stamp(n, c) -> replace_stamp(n, c)
  :: is_watching(n, c) && (has_same_stamp(n, c) || (!RULE(COUNT_NAMES_STAMP) && node[n].data.stamp != NO_ID)) ->
    node[n].data.stamp_watched =
      add_count(node[n].data.stamp_watched, node[n].link[c].watched, MAX_TTL, RULE(STAMP_KEEPS_GREATER))
  :: else
  fi;
  noticed = RULE(CHECK_READS_COUNTER) && went_back(n, c);
  if
  :: node[n].data.stamp != SAVED_ID
  :: noticed && mark_is_lower(n, c) && RULE(LOWER_MARK_STAYS) -> node[n].counter = 1
  :: else -> node[n].counter = 1; node[n].link[c].mark = 1
  fi
}

#define finds_other_history(n, c) \
  (node[n].stamp_has_old_history && RULE(STAMP_NAMES_HISTORY) && \
   (RULE(HISTORY_READ_LAST) || !node[n].link[c].has_old_history))

/* The client's side. It reads the history just after the script. A change between the two could only void the stamp. */
inline hear_check(n, c) {
  if
  :: !has_same_stamp(n, c) ->
    stop_watching(n, c);
    node[n].link[c].counts_alone = (node[n].link[c].stamp != NO_ID -> RULE(CHANGE_RESTARTS_WATCH) :
                                    node[n].link[c].is_void && RULE(ABSENCE_RESTARTS_WATCH));
    node[n].link[c].stamp = node[n].data.stamp;
    node[n].link[c].is_void = false
  :: else
  fi;
  if
  :: node[n].data.stamp == NO_ID || finds_other_history(n, c) || noticed || node[n].link[c].is_void -> find_void(n, c)
  :: else ->
    when(!node[n].link[c].counts_alone,
         node[n].link[c].watched = greater(node[n].link[c].watched, node[n].data.stamp_watched));
    node[n].link[c].seen_counter = node[n].counter;
    node[n].link[c].seen_mark = node[n].link[c].mark;
    printf("  client %d hears it, and counts %d\n", c, node[n].link[c].watched)
  fi;
  node[n].link[c].is_cut_off = false;
  node[n].link[c].has_old_history = false;
  when(node[n].has_snapshot && (!node[n].is_rolled_back || node[n].stamp_has_old_history),
       node[n].link[c].can_notice = true)
}

/* This is the known limit. The node went back, nobody has replaced its stamp, and the client had no check between the
 * snapshot and the rollback. It still makes its checks and sends its commands, but the safe searches ignore its vote.
 */
#define is_blind(n, c) (node[n].is_rolled_back && !node[n].link[c].can_notice)
