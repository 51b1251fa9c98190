/* What can happen to a node. */

/* Under classic a key also has a timer. Otherwise it expires only here, however early or late that is. */
#define can_lose_key(n) (!key_is_vacant(n) && lost_keys < LOST_KEYS)

inline lose_key(n) {
  printf("node %d's key expires, or is deleted\n", n);
  spend(lost_keys, LOST_KEYS);
  delete_key(n)
}

inline change_history(n) {
  node[n].stamp_has_old_history = node[n].data.stamp != NO_ID;
  for (i : 0 .. CLIENTS - 1) {
    node[n].link[i].has_old_history = node[n].link[i].is_void || !RULE(HISTORY_READ_LAST)
  }
  skip
}

/* Connections break, and a new one starts with a health check. A client with no live stamp needs one anyway. */
inline start_other_server(n) {
  change_history(n);
  for (i : 0 .. CLIENTS - 1) {
    when(RULE(HANDSHAKE_FIRST) && is_watching(n, i) && node[n].link[i].stamp != DEAD_ID,
         node[n].link[i].is_cut_off = true; discard_votes(n, i));
    when(RULE(NOTICE_KEEPS_CONNECTION), end_subscription(n, i))
  }
  skip
}

#define can_wipe(n) (is_frail(n) && node[n].wipes < WIPES)

inline lose_locks(n) {
  note_fault();
  spend(node[n].wipes, WIPES);
  delete_key(n);
  delete_record(n)
}

/* Connections and the history survive a flush, so nothing but the stamp tells a client. */
inline flush(n) {
  printf("node %d loses all its data\n", n);
  lose_locks(n);
  clear_standing(node[n].data);
  write_stamp(n, NO_ID, 0);
  node[n].is_rolled_back = false
}

/* Uptime counts for nothing, so a standby that has long been up is the same as a server that has just started. */
inline move_to_empty_server(n) {
  flush(n);
  printf("  because it restarts, or its address moves to a standby\n");
  start_other_server(n)
}

/* An old disk, like a promoted replica, is at its worst when it has the present stamp and no lock. It keeps the
 * standing claims.
 */
inline restart_from_old_disk(n) {
  printf("node %d restarts from an old disk\n", n);
  lose_locks(n);
  start_other_server(n)
}

/* Going back to a snapshot with no usable stamp would be no worse than a wipe. */
#define can_save(n) \
  (is_frail(n) && !node[n].has_snapshot && node[n].data.stamp != NO_ID && !node[n].stamp_has_old_history)

inline copy_data(to, from) {
  copy_standing(to, from);
  to.key = from.key;
  to.key_left = from.key_left;
  to.record = from.record;
  to.record_watched = from.record_watched;
  to.stamp = from.stamp;
  to.stamp_watched = from.stamp_watched
}

inline save(n) {
  printf("node %d is saved in a snapshot\n", n);
  for (i : 0 .. CLIENTS - 1) {
    when(has_same_stamp(n, i), node[n].link[i].stamp = SAVED_ID)
  }
  node[n].data.stamp = SAVED_ID;
  node[n].has_snapshot = true;
  copy_data(node[n].snapshot, node[n].data)
}

/* This only saves states, once the snapshot has had its last use. */
inline forget_snapshot(n) {
  clear_standing(node[n].snapshot);
  node[n].snapshot.key = NONE;
  node[n].snapshot.key_left = 0;
  node[n].snapshot.record = NONE;
  node[n].snapshot.record_watched = 0;
  node[n].snapshot.stamp_watched = 0
}

#define can_roll_back(n) (node[n].has_snapshot && node[n].rollbacks < ROLLBACKS)

/* The history goes back too, and connections survive. This also stands for an address that moves back to its old
 * server. A history that a client has read may be the snapshot's, which is the worst case.
 */
inline roll_back(n) {
  printf("node %d goes back to its snapshot\n", n);
  note_fault();
  spend(node[n].rollbacks, ROLLBACKS);
  write_stamp(n, SAVED_ID, 0);
  copy_data(node[n].data, node[n].snapshot);
  node[n].is_rolled_back = true;
  for (i : 0 .. CLIENTS - 1) {
    node[n].link[i].has_old_history = false
  }
  when(node[n].rollbacks == ROLLBACKS, forget_snapshot(n))
}

/* SWAPDB, or a spell as the replica of an outdated copy, brings old data back too, but shows in the history. */
inline swap_back(n) {
  roll_back(n);
  printf("  by a swap\n");
  change_history(n)
}
