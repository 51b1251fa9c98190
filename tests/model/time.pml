/* One tick of true time, which is also that of every monotonic clock and every right wall clock. */

#define count_down(x) x = minus(x, 1)
#define count_up(x, running) x = ((running) && x < MAX_TTL -> x + 1 : x)

inline age_node(n) {
  if
  :: node[n].key_left == 1 -> delete_key(n)
  :: else -> count_down(node[n].key_left)
  fi;
  count_down(node[n].deadline);
  count_up(node[n].uptime, true);
  count_up(node[n].stamp.age_by_node, node[n].stamp.dated);
  count_up(node[n].stamp.age_by_client, node[n].stamp.dated);
  for (j : 0 .. CLIENTS - 1) {
    count_up(node[n].link[j].watched, node[n].link[j].has_id);
    /* A believed age of 0 grows no faster than the watched one, so it can stay 0. */
    count_up(node[n].link[j].believed, node[n].link[j].believed > 0)
  }
  pool_knowledge(n)
}

inline age_round(r) {
  count_down(round[r].left);
  count_down(round[r].deadline);
  count_up(round[r].age, WITHOUT != 0 && HAS_DEADLINES && round[r].token != NONE);
  round[r].watch_left = minus(round[r].watch_left, round[r].shown);
  /* A renewal counts only while its lease is valid. */
  if
  :: round[r].left == 0 || (round[r].token != r && client[sender(r)].valid == 0) -> close_round(r)
  :: else
  fi
}

inline tick() {
  printf("tick\n");
  note_tick();
  for (i : 0 .. CLIENTS - 1) {
    count_down(client[i].valid);
    count_down(client[i].promised)
  }
  for (i : 0 .. NODES - 1) {
    age_node(i)
  }
  for (i : 0 .. ROUNDS - 1) {
    age_round(i)
  }
  skip
}
