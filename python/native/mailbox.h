/* Carries results from the library's threads to Python's. Nothing here runs Python or takes the GIL, since a foreign
 * thread that does so can hang or abort at exit and in a fork. */

#ifndef REDLOCK_PYTHON_MAILBOX_H
#define REDLOCK_PYTHON_MAILBOX_H

#include <redlock/redlock.h>

/* Owns one result or handle. Python makes the slot first and C fills it, so an interrupt cannot come between the two
 * and leak a lock. */
typedef struct slot {
  void* value;
  void (*destroy)(void* value);
  redlock_error* error;
  int64_t number;
  int64_t dropped; /* How many results the mailbox dropped just before this one. */
  bool is_last;
  int process;
  struct mailbox* loss; /* For a lease: it is closed when the lease ends. */
} slot;

/* In a forked child this only forgets, since the contents are the parent's. */
void slot_clear(slot* self);
void slot_own_client(slot* self, redlock_client* client);

/* ---- Mailboxes. One whose slot is empty, or was inherited in a fork, acts as closed. ---- */

/* Past `limit` results it drops the oldest. Clearing the slot closes it. False means that memory has run out. */
bool mailbox_open(slot* box, size_t limit);

/* Cancels its call, frees its results now and later, and wakes all who wait. */
void mailbox_close(const slot* box);

redlock_cancel* mailbox_cancel(const slot* box);

/* The `user` for one call. The last result of that call gives it back. */
void* mailbox_address(const slot* box);

typedef enum mailbox_state { MAILBOX_EMPTY, MAILBOX_TAKEN, MAILBOX_CLOSED } mailbox_state;

mailbox_state mailbox_take(const slot* box, int64_t timeout_ms, slot* result);

void put_done(void* user, redlock_error* error);
void put_lease(void* user, redlock_error* error, redlock_lease* lease);
void put_text(void* user, redlock_error* error, char* text);
void put_number(void* user, redlock_error* error, int64_t number);
void put_leader(void* user, redlock_error* error, redlock_leader* leader);
void put_report(void* user, redlock_error* error, redlock_report* report);
void put_listing(void* user, redlock_error* error, redlock_listing* listing);
void put_diagnosis(void* user, redlock_error* error, redlock_diagnosis* diagnosis);

/* More results follow these. */
void put_next_leader(void* user, redlock_error* error, redlock_leader* leader);
void put_next_report(void* user, redlock_error* error, redlock_report* report);
void put_next_text(void* user, char* text, int64_t size);

/* Gives a mailbox that closes when the lease is lost, or at `loss_announce`. False means that memory has run out. */
bool loss_open(slot* lease, slot* box);
void loss_announce(const slot* lease);

/* ---- Event loops: one descriptor serves all the mailboxes that a loop waits for. ---- */

/* Gives the descriptor, or -1 with errno set. */
int poller_open(slot* events);

/* Makes the descriptor readable once the mailbox has a result or is closed, unless `wait` is cleared first. False means
 * that memory has run out. */
bool poller_add(const slot* events, const slot* box, int64_t id, slot* wait);

/* Gives the ids of waits that have ended. The descriptor stays readable while there are more. */
size_t poller_ready(const slot* events, int64_t* ids, size_t limit);

#endif
