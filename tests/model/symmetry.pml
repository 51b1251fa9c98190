/* Sorts the nodes that the bounds treat alike, so that states which differ only in their order are stored once.
 * That is sound because everything about a node, the clients' view of it included, is inside its Node.
 */

#if SPLIT || defined(UNSORTED)
#define sort_nodes() skip
#else
/* Promela can neither compare nor assign a structure. */
#define sort_nodes() c_code { \
  for (int a = 0; a < NODES; a++) \
    for (int b = a + 1; b < NODES; b++) \
      if (is_frail(a) == is_frail(b) && memcmp(&now.node[a], &now.node[b], sizeof now.node[a]) > 0) { \
        char spare[sizeof now.node[a]]; \
        memcpy(spare, &now.node[a], sizeof spare); \
        memcpy(&now.node[a], &now.node[b], sizeof spare); \
        memcpy(&now.node[b], spare, sizeof spare); \
      } \
}
#endif
