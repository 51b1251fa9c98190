/* Copies the log lines and events of every client into one mailbox, each as a JSON array. A string there has one
 * character for each byte. The `user` of a hook is its client's number, so nothing has to outlive the client. */

#ifndef REDLOCK_PYTHON_HOOKS_H
#define REDLOCK_PYTHON_HOOKS_H

#include "mailbox.h"

/* Call it in each process, before a client is opened there. */
void hooks_open(const slot* box);

void hooks_log(void* user, redlock_log_level level, const char* line);
void hooks_event(void* user, const redlock_event* event);

/* Marks the end of a client's events, or with no client the end of all. */
void hooks_end(void* user);

#endif
