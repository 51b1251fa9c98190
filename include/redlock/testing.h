/* For unit tests of C code that takes locks. It needs no Redis. Link `redlock::testing`.
 *
 * Each call is the method of the same name in redlock/testing.hpp, which gives its rules. A bad argument gives
 * REDLOCK_INVALID_ARGUMENT. A blocking call of a client moves the clock, and `redlock_queue_take` does not. */

#ifndef REDLOCK_TESTING_H
#define REDLOCK_TESTING_H

/* NOLINTBEGIN(modernize-*): this header is C. */

#include "redlock/redlock.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct redlock_fake_nodes redlock_fake_nodes;

redlock_error* redlock_fake_nodes_new(size_t count, redlock_fake_nodes** nodes);
void redlock_fake_nodes_free(redlock_fake_nodes* nodes);

redlock_error* redlock_fake_nodes_open(redlock_fake_nodes* nodes, const redlock_options* options,
                                       redlock_client** client);

/* With REDLOCK_FOREVER, the hold lasts until `redlock_fake_nodes_release`. */
redlock_error* redlock_fake_nodes_hold(redlock_fake_nodes* nodes, redlock_bytes name, int64_t span_ms);
redlock_error* redlock_fake_nodes_release(redlock_fake_nodes* nodes, redlock_bytes name);
redlock_error* redlock_fake_nodes_is_held(redlock_fake_nodes* nodes, redlock_bytes name, bool* is_held);
redlock_error* redlock_fake_nodes_force_loss(redlock_fake_nodes* nodes, redlock_bytes name);

redlock_error* redlock_fake_nodes_take_down(redlock_fake_nodes* nodes, size_t node);
redlock_error* redlock_fake_nodes_bring_up(redlock_fake_nodes* nodes, size_t node);

redlock_error* redlock_fake_nodes_advance(redlock_fake_nodes* nodes, int64_t span_ms);
redlock_error* redlock_fake_nodes_advance_to_next_timer(redlock_fake_nodes* nodes, int64_t limit_ms,
                                                        bool* has_advanced);
int64_t redlock_fake_nodes_elapsed_ms(const redlock_fake_nodes* nodes);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
