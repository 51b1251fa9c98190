/* One tick of true time, which is also that of every monotonic clock. */

#define count_down(x) when(x > 0, x--)

inline age_node(n) {
  when(node[n].data.key_left == 1, delete_key(n));
  count_down(node[n].data.key_left);
  for (j : 0 .. CLIENTS - 1) {
    /* Only one control can make anything of the time for which a dead stamp is watched. */
    when(is_watching(n, j) && node[n].link[j].watched < MAX_TTL &&
         (node[n].link[j].stamp != DEAD_ID || !RULE(COUNT_NAMES_STAMP)), node[n].link[j].watched++);
    when(node[n].link[j].watched == MAX_TTL, node[n].link[j].counts_alone = false)
  }
  skip
}

inline age_round(r) {
  count_down(round[r].left);
  when(round[r].shown && round[r].watched < round[r].span, round[r].watched++);
  /* A renewal counts only while its lease is valid. */
  when(round[r].left == 0 || (round[r].token != r && !is_claim(r) && client[sender(r)].valid == 0), close_round(r))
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
