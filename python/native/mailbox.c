#include "mailbox.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

typedef struct letter {
  slot content;
  STAILQ_ENTRY(letter) link;
} letter;

STAILQ_HEAD(letters, letter);
TAILQ_HEAD(waiters, waiter);

typedef struct mailbox {
  atomic_int owners;
  redlock_cancel* cancel;
  pthread_cond_t changed;
  struct waiters waiters;
  struct letters letters;
  size_t count;
  size_t limit;
  int64_t dropped;
  bool is_closed;
} mailbox;

typedef struct poller {
  atomic_int owners;
  int fd;
  struct waiters ready;
} poller;

typedef struct waiter {
  mailbox* box;
  poller* events;
  int64_t id;
  struct waiters* list; /* The mailbox's, then the poller's, then none. */
  TAILQ_ENTRY(waiter) link;
} waiter;

/* It guards every list and flag here. Nothing calls the library under it, since freeing a lease can wait for a
 * callback. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

/* A child must not inherit the mutex from a thread that it does not have. */
__attribute__((constructor)) static void prepare_for_forks(void) { pthread_atfork(lock, unlock, unlock); }

static void* value_of(const slot* self) { return self->process == getpid() ? self->value : NULL; }

static void fill(slot* self, void* value, void (*destroy)(void*)) {
  *self = (slot){.value = value, .destroy = destroy, .process = getpid()};
}

static void drop_mailbox(void* value) {
  mailbox* box = value;
  if (box != NULL && --box->owners == 0) {
    redlock_cancel_free(box->cancel);
    pthread_cond_destroy(&box->changed);
    free(box);
  }
}

void slot_clear(slot* self) {
  const slot old = *self;
  *self = (slot){0};
  if (old.process == getpid()) {
    if (old.value != NULL) {
      old.destroy(old.value);
    }
    redlock_error_free(old.error);
    drop_mailbox(old.loss);
  }
}

static void free_client(void* value) { redlock_client_free(value); }
static void free_lease(void* value) { redlock_lease_free(value); }
static void free_leader(void* value) { redlock_leader_free(value); }
static void free_report(void* value) { redlock_report_free(value); }
static void free_listing(void* value) { redlock_listing_free(value); }
static void free_diagnosis(void* value) { redlock_diagnosis_free(value); }

void slot_own_client(slot* self, redlock_client* client) { fill(self, client, free_client); }

static void move_waiter(waiter* self, struct waiters* list) {
  if (self->list != NULL) {
    TAILQ_REMOVE(self->list, self, link);
  }
  self->list = list;
  if (list != NULL) {
    TAILQ_INSERT_TAIL(list, self, link);
  }
}

static void make_ready(waiter* self) {
  if (TAILQ_EMPTY(&self->events->ready)) {
    eventfd_write(self->events->fd, 1);
  }
  move_waiter(self, &self->events->ready);
}

static void wake_and_unlock(mailbox* box) {
  while (!TAILQ_EMPTY(&box->waiters)) {
    make_ready(TAILQ_FIRST(&box->waiters));
  }
  unlock();
  pthread_cond_broadcast(&box->changed);
}

static bool has_news(const mailbox* box) { return box->is_closed || box->count > 0; }

static slot take_oldest(mailbox* box) {
  letter* oldest = STAILQ_FIRST(&box->letters);
  const slot content = oldest->content;
  STAILQ_REMOVE_HEAD(&box->letters, link);
  --box->count;
  free(oldest);
  return content;
}

static void close_mailbox(void* value) {
  mailbox* box = value;
  if (box == NULL) {
    return;
  }
  lock();
  box->is_closed = true;
  while (box->count > 0) {
    slot unwanted = take_oldest(box);
    unlock();
    slot_clear(&unwanted);
    lock();
  }
  wake_and_unlock(box);
  redlock_error_free(redlock_cancel_fire(box->cancel));
}

static void close_and_drop_mailbox(void* value) {
  close_mailbox(value);
  drop_mailbox(value);
}

bool mailbox_open(slot* box, size_t limit) {
  mailbox* made = calloc(1, sizeof *made);
  if (made == NULL) {
    return false;
  }
  redlock_error_free(redlock_cancel_new(&made->cancel));
  if (made->cancel == NULL) {
    free(made);
    return false;
  }
  made->owners = 1;
  made->limit = limit;
  pthread_cond_init(&made->changed, NULL);
  TAILQ_INIT(&made->waiters);
  STAILQ_INIT(&made->letters);
  fill(box, made, close_and_drop_mailbox);
  return true;
}

void mailbox_close(const slot* box) { close_mailbox(value_of(box)); }

redlock_cancel* mailbox_cancel(const slot* box) {
  const mailbox* self = value_of(box);
  return self != NULL ? self->cancel : NULL;
}

void* mailbox_address(const slot* box) {
  mailbox* self = box->value;
  ++self->owners;
  return self;
}

mailbox_state mailbox_take(const slot* box, int64_t timeout_ms, slot* result) {
  mailbox* self = value_of(box);
  if (self == NULL) {
    return MAILBOX_CLOSED;
  }
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  const int64_t nanoseconds = deadline.tv_nsec + (timeout_ms % 1000 * 1000000);
  deadline.tv_sec += (timeout_ms / 1000) + (nanoseconds / 1000000000);
  deadline.tv_nsec = nanoseconds % 1000000000;

  lock();
  bool has_time = timeout_ms > 0;
  while (has_time && !has_news(self)) {
    has_time = pthread_cond_clockwait(&self->changed, &mutex, CLOCK_MONOTONIC, &deadline) == 0;
  }
  mailbox_state state = self->is_closed ? MAILBOX_CLOSED : MAILBOX_EMPTY;
  if (!self->is_closed && self->count > 0) {
    *result = take_oldest(self);
    result->dropped = self->dropped;
    self->dropped = 0;
    state = MAILBOX_TAKEN;
  }
  unlock();
  return state;
}

static void put(mailbox* box, slot content) {
  content.process = getpid();
  slot unwanted = content;
  letter* made = malloc(sizeof *made);
  if (made == NULL) {
    close_mailbox(box); /* Otherwise the caller would wait for ever. */
  }
  lock();
  if (made == NULL || box->is_closed) {
    free(made);
  } else {
    unwanted = (slot){0};
    if (box->count >= box->limit) {
      unwanted = take_oldest(box);
      ++box->dropped;
    }
    made->content = content;
    STAILQ_INSERT_TAIL(&box->letters, made, link);
    ++box->count;
  }
  wake_and_unlock(box);
  slot_clear(&unwanted);
  if (content.is_last) {
    drop_mailbox(box);
  }
}

static void put_last(void* user, redlock_error* error, void* value, void (*destroy)(void*)) {
  put(user, (slot){.value = value, .destroy = destroy, .error = error, .is_last = true});
}

void put_done(void* user, redlock_error* error) { put_last(user, error, NULL, NULL); }
void put_lease(void* user, redlock_error* error, redlock_lease* lease) { put_last(user, error, lease, free_lease); }
void put_text(void* user, redlock_error* error, char* text) { put_last(user, error, text, free); }

void put_number(void* user, redlock_error* error, int64_t number) {
  put(user, (slot){.error = error, .number = number, .is_last = true});
}

void put_leader(void* user, redlock_error* error, redlock_leader* leader) {
  put_last(user, error, leader, free_leader);
}

void put_report(void* user, redlock_error* error, redlock_report* report) {
  put_last(user, error, report, free_report);
}

void put_listing(void* user, redlock_error* error, redlock_listing* listing) {
  put_last(user, error, listing, free_listing);
}

void put_diagnosis(void* user, redlock_error* error, redlock_diagnosis* diagnosis) {
  put_last(user, error, diagnosis, free_diagnosis);
}

void put_next_leader(void* user, redlock_error* error, redlock_leader* leader) {
  put(user, (slot){.value = leader, .destroy = free_leader, .error = error});
}

void put_next_report(void* user, redlock_error* error, redlock_report* report) {
  put(user, (slot){.value = report, .destroy = free_report, .error = error});
}

void put_next_text(void* user, char* text, int64_t size) {
  put(user, (slot){.value = text, .destroy = free, .number = size});
}

bool loss_open(slot* lease, slot* box) {
  slot spare = {0};
  if (value_of(lease) == NULL) {
    return true;
  }
  if (!mailbox_open(&spare, 1)) {
    return false;
  }
  lock();
  if (lease->loss == NULL) {
    lease->loss = spare.value;
    spare.value = NULL;
  }
  mailbox* loss = lease->loss;
  unlock();
  slot_clear(&spare);

  ++loss->owners;
  fill(box, loss, drop_mailbox);
  redlock_error* error = redlock_lease_on_lost(lease->value, close_mailbox, loss);
  const bool is_open = error == NULL;
  redlock_error_free(error);
  return is_open;
}

void loss_announce(const slot* lease) {
  lock();
  mailbox* loss = lease->loss;
  unlock();
  if (loss != NULL && value_of(lease) != NULL) {
    close_mailbox(loss);
  }
}

static void drop_poller(void* value) {
  poller* events = value;
  if (--events->owners == 0) {
    close(events->fd);
    free(events);
  }
}

int poller_open(slot* events) {
  poller* made = calloc(1, sizeof *made);
  const int fd = made != NULL ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
  if (fd < 0) {
    free(made);
    return -1;
  }
  made->owners = 1;
  made->fd = fd;
  TAILQ_INIT(&made->ready);
  fill(events, made, drop_poller);
  return fd;
}

static void free_waiter(void* value) {
  waiter* self = value;
  lock();
  move_waiter(self, NULL);
  unlock();
  drop_mailbox(self->box);
  drop_poller(self->events);
  free(self);
}

bool poller_add(const slot* events, const slot* box, int64_t id, slot* wait) {
  waiter* made = malloc(sizeof *made);
  if (made == NULL) {
    return false;
  }
  *made = (waiter){.box = value_of(box), .events = events->value, .id = id};
  ++made->events->owners;
  if (made->box != NULL) {
    ++made->box->owners;
  }
  lock();
  if (made->box == NULL || has_news(made->box)) {
    make_ready(made);
  } else {
    move_waiter(made, &made->box->waiters);
  }
  unlock();
  fill(wait, made, free_waiter);
  return true;
}

size_t poller_ready(const slot* events, int64_t* ids, size_t limit) {
  poller* self = value_of(events);
  if (self == NULL) {
    return 0;
  }
  size_t count = 0;
  lock();
  for (; count < limit && !TAILQ_EMPTY(&self->ready); ++count) {
    ids[count] = TAILQ_FIRST(&self->ready)->id;
    move_waiter(TAILQ_FIRST(&self->ready), NULL);
  }
  if (TAILQ_EMPTY(&self->ready)) {
    eventfd_t ignored = 0;
    eventfd_read(self->fd, &ignored);
  }
  unlock();
  return count;
}
