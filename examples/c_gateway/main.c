/* Settles one order under a fenced lock, from C. Set REDLOCK_NODES first.
 *
 *   cc -std=c99 main.c $(pkg-config --cflags --libs redlock) */

#include <inttypes.h>
#include <poll.h>
#include <redlock/redlock.h>
#include <stdio.h>

enum { failed = 1, try_later = 75, lock_lost = 76 };

static redlock_error* open_client(redlock_client** client) {
  redlock_options* options = NULL;
  redlock_error* error = redlock_options_from_env(&options);
  error = error ? error : redlock_client_open(options, client);
  redlock_options_free(options);
  return error;
}

static redlock_error* lock_order(redlock_client* client, redlock_lease** lease) {
  redlock_lock_options* options = NULL;
  redlock_error* error = redlock_lock_options_new(&options);
  error = error ? error : redlock_lock_options_set_wait(options, 500);
  error = error ? error : redlock_lock_options_set_fenced(options, true);
  error = error ? error : redlock_acquire(client, redlock_text("order:12345"), options, lease);
  redlock_lock_options_free(options);
  return error;
}

/* A gateway would poll its own sockets beside the lease's descriptor. Here a timeout stands for the bank's answer. */
static redlock_error* settle_order(redlock_lease* lease) {
  const char* const steps[] = {"debit", "credit", "confirm"};
  struct pollfd loss = {.events = POLLIN};
  int64_t fence = 0;
  redlock_error* error = redlock_lease_fence(lease, &fence);
  error = error ? error : redlock_lease_lost_fd(lease, &loss.fd);
  for (int step = 0; step < 3 && !error && redlock_lease_valid(lease); ++step) {
    printf("%s with fence %" PRId64 "\n", steps[step], fence);
    poll(&loss, 1, 10);
  }
  return error ? error : redlock_lease_release(lease); /* It fails if the lease was lost. */
}

static int exit_status(const redlock_error* error) {
  if (!error) {
    return 0;
  }
  (void)fprintf(stderr, "%s\n", error->message);
  switch (error->code) {
    case REDLOCK_BUSY:
      return try_later;
    case REDLOCK_LOST:
      return lock_lost;
    default:
      return failed;
  }
}

int main(void) {
  redlock_client* client = NULL;
  redlock_lease* lease = NULL;
  redlock_error* error = open_client(&client);
  error = error ? error : lock_order(client, &lease);
  error = error ? error : settle_order(lease);

  const int status = exit_status(error);
  redlock_error_free(error);
  redlock_lease_free(lease);
  redlock_client_free(client);
  return status;
}
