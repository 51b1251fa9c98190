/* What the models of exclusion and of fences share. */

#define NONE 7
#if ROUNDS > NONE
#error The rounds do not fit the fields
#endif

#define sender(r) ((r) >= ROUNDS_A)
#define has_rounds_left(c) (client[c].rounds_sent < (c == 0 -> ROUNDS_A : ROUNDS_B))
#define next_round(c) ((c) * ROUNDS_A + client[c].rounds_sent)
#define latest_round(c) (next_round(c) - 1)

#define lesser(a, b) ((a) < (b) -> (a) : (b))
#define greater(a, b) ((a) > (b) -> (a) : (b))

/* Promela's `if` blocks unless one of its branches can run. */
#define when(condition, action) if :: (condition) -> action :: else fi

/* Each block of processes starts at a multiple of NODES, so these cover every combination once. */
#define this_node (_pid % NODES)
#define this_round (_pid / NODES % ROUNDS)
#define link_client (_pid / NODES % CLIENTS)
#define this_client (_pid % CLIENTS)
