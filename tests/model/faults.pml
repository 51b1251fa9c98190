/* Clock steps, flushes and restarts. */

/* A WRONG clock leaves the key no timer, so it goes only here, however early or late that is. */
#define can_step(n) (!key_is_vacant(n) && !stepped)

inline step_clock(n) {
  printf("node %d's clock steps, and its key expires\n", n);
  stepped = NODE_CLOCKS == ONE_STEP;
  delete_key(n)
}

#define can_wipe(n) (is_frail(n) && wipes < WIPES)

inline lose_locks(n) {
  note_wipe();
  wipes = (WIPES == ANY -> 0 : wipes + 1);
  delete_key(n);
  delete_record(n)
}

inline lose_stamp(n) {
  write_stamp(n, false, false, 0);
#if RULE(VOTE_READS_STAMP)
  void_id(n)
#endif
}

/* Connections survive a flush, so nothing but the stamp tells a client. */
inline flush(n) {
  printf("node %d is flushed\n", n);
  lose_locks(n);
  lose_stamp(n);
  node[n].flushed = READS_DATES;
  forget_uptime(n)
}

/* An old disk is at its worst when it has no lock, and the vetted stamp, looking old. Reading that stamp with a vote
 * shows nothing. It is the broken connection that ends the votes, and the next one starts with a health check.
 */
inline restart(n, from_disk, behind) {
  printf("node %d restarts: from disk %d, clock behind %d\n", n, from_disk, behind);
  lose_locks(n);
  node[n].flushed = false;
  node[n].uptime = (READS_DATES -> 0 : MAX_TTL);
  node[n].booted_behind = behind;
  if
  :: from_disk -> write_stamp(n, true, true, MAX_TTL); node[n].stamp.from_other_run = true
  :: else -> lose_stamp(n)
  fi;
#if RULE(HANDSHAKE_FIRST)
  void_id(n)
#endif
}
