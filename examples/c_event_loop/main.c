/* Asks for several locks at once, and handles each answer on the main thread. Set REDLOCK_NODES first.
 *
 *   cc -std=c99 main.c $(pkg-config --cflags --libs redlock) */

#include <poll.h>
#include <redlock/redlock.h>
#include <stdio.h>

enum { order_count = 3 };
static const char* const orders[order_count] = {"order:1", "order:2", "order:3"};

static redlock_error* open_client(redlock_client** client) {
  redlock_options* options = NULL;
  redlock_error* error = redlock_options_from_env(&options);
  error = error ? error : redlock_client_open(options, client);
  redlock_options_free(options);
  return error;
}

static redlock_error* start(redlock_client* client, redlock_poller* poller, uint64_t tag, redlock_queue** queue) {
  redlock_lock_options* options = NULL;
  redlock_error* error = redlock_queue_new(1, queue);
  error = error ? error : redlock_poller_add(poller, *queue, tag);
  error = error ? error : redlock_lock_options_new(&options);
  error = error ? error : redlock_lock_options_set_cancel(options, redlock_queue_cancel(*queue));
  if (!error) {
    void* user = redlock_queue_user(*queue);
    redlock_error* failed = redlock_async_acquire(client, redlock_text(orders[tag]), options, redlock_post_lease, user);
    if (failed) {
      redlock_post_done(user, failed);
    }
  }
  redlock_lock_options_free(options);
  return error;
}

/* A server would poll its own sockets beside the poller's descriptor. */
static redlock_error* serve(redlock_poller* poller, redlock_queue* const* queues) {
  struct pollfd ready = {.fd = redlock_poller_fd(poller), .events = POLLIN};
  redlock_error* error = NULL;
  for (int answered = 0; answered < order_count && !error;) {
    uint64_t tag = 0;
    redlock_completion* answer = NULL;
    if (poll(&ready, 1, -1) == 1 && redlock_poller_take(poller, &tag, 1) == 1) {
      error = redlock_queue_take(queues[tag], 0, &answer);
    }
    if (answer) {
      printf("%s: %s\n", orders[tag], answer->lease ? "locked" : answer->error->message);
      redlock_completion_free(answer); /* This releases the lease. */
      ++answered;
    }
  }
  return error;
}

int main(void) {
  redlock_client* client = NULL;
  redlock_poller* poller = NULL;
  redlock_queue* queues[order_count] = {NULL};
  redlock_error* error = open_client(&client);
  error = error ? error : redlock_poller_new(&poller);
  for (int tag = 0; tag < order_count && !error; ++tag) {
    error = start(client, poller, tag, &queues[tag]);
  }
  error = error ? error : serve(poller, queues);

  const int status = error ? 1 : 0;
  if (error) {
    (void)fprintf(stderr, "%s\n", error->message);
  }
  redlock_error_free(error);
  for (int tag = 0; tag < order_count; ++tag) {
    redlock_queue_free(queues[tag]);
  }
  redlock_poller_free(poller);
  redlock_client_free(client);
  return status;
}
