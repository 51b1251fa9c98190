/* The C interface, for C99 and later. Each call is the C++ call of the same name, whose header gives its rules.
 *
 * Errors    A call that can fail returns NULL, or an error for `redlock_error_free`. It then sets its output to NULL or
 *           zero. A null or out-of-range argument gives REDLOCK_INVALID_ARGUMENT, and a lack of memory, threads or
 *           descriptors gives REDLOCK_UNAVAILABLE. A call that cannot return an error accepts a NULL handle, and treats
 *           it as one that has ended.
 * Threads   Any thread may make any call, except on a handle that is being freed or on options that are being set. Do
 *           not use pthread_cancel on a thread that is in a call.
 * Async     If a `redlock_async_` call returns NULL, its callback runs once, on the client's thread, and owns the error
 *           or the result that it is given. Otherwise the callback never runs. A call copies strings and options.
 * Growth    Handles and options are opaque. Never make one of the other structs yourself, except `redlock_bytes`: a
 *           later version may add members at their end. It may also add values to enums.
 * Time      Spans are milliseconds, and instants are microseconds since 1970, unless a name says otherwise. */

#ifndef REDLOCK_REDLOCK_H
#define REDLOCK_REDLOCK_H

/* NOLINTBEGIN(modernize-*): this header is C. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The version of the library, such as "0.3.0". */
const char* redlock_version(void);

/* A string that may hold any bytes. One that the library returns is also followed by a zero byte. */
typedef struct redlock_bytes {
  const char* data;
  size_t size;
} redlock_bytes;

/* The bytes of a string, without its zero byte. It makes no copy. */
redlock_bytes redlock_text(const char* string);

/* As a wait or a timeout, this means that there is no limit. */
#define REDLOCK_FOREVER INT64_MAX

/* ---- Errors: redlock/error.hpp ---- */

typedef enum redlock_code {
  REDLOCK_BUSY = 1,         /* Someone else holds the lock, or is ahead in the queue. */
  REDLOCK_UNAVAILABLE,      /* No quorum voted in time. Nothing is known about the lock. */
  REDLOCK_CANCELLED,        /* The caller's `redlock_cancel` fired. */
  REDLOCK_LOST,             /* The lease is no longer held. */
  REDLOCK_INVALID_ARGUMENT, /* The call can never succeed as written. Nothing was sent. */
  REDLOCK_MISCONFIGURED,    /* An operator must fix the nodes or the settings, such as a wrong password. */
  REDLOCK_OVERLOADED,       /* There are more calls than the nodes can answer in time. */
  REDLOCK_CLOSED            /* The client was closed, or belongs to the parent of this forked process. */
} redlock_code;

typedef struct redlock_node_answer {
  const char* node;
  const char* answer;
} redlock_node_answer;

/* An error's text holds no password and no control character, so it is safe to log. */
typedef struct redlock_error {
  redlock_code code;
  const char* message;    /* The cause and the remedy. */
  int64_t retry_after_ms; /* How long until the cause ends by itself, or -1 if that is not known. */
  const redlock_node_answer* const* nodes;
  size_t node_count;
  const struct redlock_holder* holder; /* For REDLOCK_BUSY: one who holds the lock, or NULL if that is not known. */
} redlock_error;

void redlock_error_free(redlock_error* error);

typedef void (*redlock_done_callback)(void* user, redlock_error* error);

/* ---- Events: redlock/events.hpp ---- */

typedef enum redlock_log_level { REDLOCK_LOG_INFO, REDLOCK_LOG_WARNING, REDLOCK_LOG_ERROR } redlock_log_level;

typedef enum redlock_kind { REDLOCK_KIND_EXCLUSIVE, REDLOCK_KIND_SHARED, REDLOCK_KIND_PERMIT } redlock_kind;

typedef enum redlock_event_kind {
  REDLOCK_EVENT_ACQUIRED,
  REDLOCK_EVENT_ACQUIRE_FAILED,
  REDLOCK_EVENT_RELEASED,
  REDLOCK_EVENT_RENEWAL_FAILED,
  REDLOCK_EVENT_LOST,
  REDLOCK_EVENT_NODE_CHANGED,
  REDLOCK_EVENT_DISAGREEMENT,
  REDLOCK_EVENT_DETACHED
} redlock_event_kind;

typedef struct redlock_event {
  redlock_event_kind kind;
  redlock_bytes name;
  int64_t duration_us;
  const redlock_error* error; /* NULL if the event has no error. */
  const char* loss;           /* For a loss: "expired", "taken", "max_hold" or "closed". Otherwise NULL. */
  int64_t time_us;
  redlock_kind lock_kind; /* Ignore this if `name_count` is zero, since the event is not about a lock. */
  const redlock_bytes* names;
  size_t name_count;
  redlock_bytes context;
  redlock_bytes token;
  int64_t fence; /* Zero if the lease has no fence. */
  const int* permits;
  size_t permit_count;
  redlock_bytes previous_token;
} redlock_event;

/* Hooks run on the client's thread. The line or the event is valid only until the hook returns. */
typedef void (*redlock_log_hook)(void* user, redlock_log_level level, const char* line);
typedef void (*redlock_event_hook)(void* user, const redlock_event* event);

/* ---- The settings of a client: `Options` in redlock/options.hpp. `redlock_client_open` checks their ranges. ---- */

typedef struct redlock_options redlock_options;

enum redlock_expiry { REDLOCK_EXPIRY_CLASSIC, REDLOCK_EXPIRY_CONFIRMED, REDLOCK_EXPIRY_WATCHED };

redlock_error* redlock_options_new(redlock_options** options);
redlock_error* redlock_options_from_env(redlock_options** options);
redlock_error* redlock_options_copy(const redlock_options* options, redlock_options** copy);
void redlock_options_free(redlock_options* options);

redlock_error* redlock_options_set_nodes(redlock_options* options, const char* const* nodes, size_t count);
redlock_error* redlock_options_set_key_prefix(redlock_options* options, redlock_bytes prefix);
redlock_error* redlock_options_set_node_timeout(redlock_options* options, int64_t ms);
redlock_error* redlock_options_set_drift_factor(redlock_options* options, double factor);
redlock_error* redlock_options_set_max_ttl(redlock_options* options, int64_t ms);
redlock_error* redlock_options_set_expiry(redlock_options* options, int expiry);
redlock_error* redlock_options_set_restart_guard(redlock_options* options, bool on);
redlock_error* redlock_options_set_allow_eviction(redlock_options* options, bool on);
redlock_error* redlock_options_set_password_file(redlock_options* options, const char* path);
redlock_error* redlock_options_set_tls_ca_file(redlock_options* options, const char* path);
redlock_error* redlock_options_set_tls_cert_file(redlock_options* options, const char* path);
redlock_error* redlock_options_set_tls_key_file(redlock_options* options, const char* path);
redlock_error* redlock_options_set_tls_server_name(redlock_options* options, const char* name);

/* What `user` points to must last until the client has closed. */
redlock_error* redlock_options_set_on_log(redlock_options* options, redlock_log_hook hook, void* user);
redlock_error* redlock_options_set_on_event(redlock_options* options, redlock_event_hook hook, void* user);

/* ---- Cancelling ---- */

/* Firing a cancel ends every call that has it, or is given it later, with REDLOCK_CANCELLED. A call that has already
 * been granted still returns its lease. A cancel may be freed while its calls run. Do not fire one in a signal
 * handler. */
typedef struct redlock_cancel redlock_cancel;

redlock_error* redlock_cancel_new(redlock_cancel** cancel);
redlock_error* redlock_cancel_fire(redlock_cancel* cancel);
void redlock_cancel_free(redlock_cancel* cancel);

/* ---- The settings of an acquire: `LockOptions` in redlock/options.hpp. The acquire checks their ranges. ---- */

/* The same options may be passed to any number of calls. Pass NULL for the defaults. */
typedef struct redlock_lock_options redlock_lock_options;

redlock_error* redlock_lock_options_new(redlock_lock_options** options);
void redlock_lock_options_free(redlock_lock_options* options);

redlock_error* redlock_lock_options_set_ttl(redlock_lock_options* options, int64_t ms);
redlock_error* redlock_lock_options_set_wait(redlock_lock_options* options, int64_t ms);
redlock_error* redlock_lock_options_set_fenced(redlock_lock_options* options, bool on);
redlock_error* redlock_lock_options_set_auto_renew(redlock_lock_options* options, bool on);
redlock_error* redlock_lock_options_set_max_hold(redlock_lock_options* options, int64_t ms);
redlock_error* redlock_lock_options_set_stop_margin(redlock_lock_options* options, int64_t ms);
redlock_error* redlock_lock_options_set_outage_wait(redlock_lock_options* options, int64_t ms);
redlock_error* redlock_lock_options_set_context(redlock_lock_options* options, redlock_bytes context);
redlock_error* redlock_lock_options_set_payload(redlock_lock_options* options, redlock_bytes payload);
redlock_error* redlock_lock_options_set_cancel(redlock_lock_options* options, const redlock_cancel* cancel);

/* ---- The client: redlock/client.hpp ---- */

typedef struct redlock_client redlock_client;

/* Starts to connect, and returns without waiting for the nodes. Open one client per process, and again after a fork. */
redlock_error* redlock_client_open(const redlock_options* options, redlock_client** client);

/* Fails pending calls, and tells live leases of their loss. Their keys are left to expire. Unless it is called from a
 * callback or a hook, it returns only after every due callback and hook has run, so you may then free their data. */
redlock_error* redlock_client_close(redlock_client* client);

/* The same on a new thread, which then runs the callback. */
redlock_error* redlock_async_client_close(redlock_client* client, redlock_done_callback callback, void* user);

/* Frees the handle. The client stays open while it has a lease, a campaign, a run, a watch or a running callback, and
 * closes when the last of those ends. */
void redlock_client_free(redlock_client* client);

redlock_error* redlock_wait_ready(redlock_client* client, int64_t timeout_ms);
redlock_error* redlock_async_wait_ready(redlock_client* client, int64_t timeout_ms, redlock_done_callback callback,
                                        void* user);

/* ---- Taking locks: redlock/client.hpp ---- */

/* A granted lock. It is renewed until it is released, lost or freed. */
typedef struct redlock_lease redlock_lease;

typedef void (*redlock_lease_callback)(void* user, redlock_error* error, redlock_lease* lease);

redlock_error* redlock_acquire(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                               redlock_lease** lease);
redlock_error* redlock_async_acquire(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                     redlock_lease_callback callback, void* user);

/* Takes several names as one lease. It gets all of them or none. */
redlock_error* redlock_acquire_all(redlock_client* client, const redlock_bytes* names, size_t count,
                                   const redlock_lock_options* options, redlock_lease** lease);
redlock_error* redlock_async_acquire_all(redlock_client* client, const redlock_bytes* names, size_t count,
                                         const redlock_lock_options* options, redlock_lease_callback callback,
                                         void* user);

/* Takes a reader's lock, which other readers may hold at the same time, but no writer. */
redlock_error* redlock_acquire_shared(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                      redlock_lease** lease);
redlock_error* redlock_async_acquire_shared(redlock_client* client, redlock_bytes name,
                                            const redlock_lock_options* options, redlock_lease_callback callback,
                                            void* user);

/* Takes `count` permits of a semaphore that has `permits` in total. It gets all of them or none. */
redlock_error* redlock_acquire_permits(redlock_client* client, redlock_bytes name, int count, int permits,
                                       const redlock_lock_options* options, redlock_lease** lease);
redlock_error* redlock_async_acquire_permits(redlock_client* client, redlock_bytes name, int count, int permits,
                                             const redlock_lock_options* options, redlock_lease_callback callback,
                                             void* user);

/* ---- A lease: redlock/lease.hpp ---- */

/* Releases the lease without waiting for the nodes. If its loss callback is running on another thread, this waits. */
void redlock_lease_free(redlock_lease* lease);

/* The bytes that these return are valid until the lease is freed. */
redlock_bytes redlock_lease_name(const redlock_lease* lease);
redlock_bytes redlock_lease_token(const redlock_lease* lease);

/* Fails for a lease with no fence, so that no write goes out with a made-up one. */
redlock_error* redlock_lease_fence(const redlock_lease* lease, int64_t* fence);

/* Returns how many of a semaphore's permits the lease holds, which is 0 for any other lock. Unless `numbers` is NULL,
 * it is pointed at their numbers, in rising order. They last as long as the lease's handle. */
size_t redlock_lease_permits(const redlock_lease* lease, const int** numbers);

/* These two do no I/O. A lease that has stopped being valid never becomes valid again. */
bool redlock_lease_valid(const redlock_lease* lease);
int64_t redlock_lease_remaining_ms(const redlock_lease* lease);

typedef void (*redlock_loss_callback)(void* user);

/* Calls back once when the lease is lost, before anyone else can be granted the lock. If the lease is already lost, the
 * callback runs inside this call. A release is not a loss.
 * The callback may block, and may release or free its lease. Callbacks of different leases may run at the same time, so
 * two must not free each other's leases. A slow callback delays neither `redlock_lease_lost_fd` nor another lease's
 * callback, unless 1,024 callbacks are running in one client or no thread can be started.
 * This replaces the lease's earlier callback, which has ended by the time it returns. */
redlock_error* redlock_lease_on_lost(redlock_lease* lease, redlock_loss_callback callback, void* user);

/* A descriptor that becomes readable when the lease is lost. Poll it, but do not read or close it. It is closed when
 * the lease is freed, and on exec. After an error, `fd` is -1. */
redlock_error* redlock_lease_lost_fd(redlock_lease* lease, int* fd);

redlock_error* redlock_lease_extend(redlock_lease* lease, int64_t ttl_ms);
redlock_error* redlock_async_lease_extend(redlock_lease* lease, int64_t ttl_ms, redlock_done_callback callback,
                                          void* user);

/* Fails with REDLOCK_LOST if the lease was no longer held. The lease must still be freed. */
redlock_error* redlock_lease_release(redlock_lease* lease);
redlock_error* redlock_async_lease_release(redlock_lease* lease, redlock_done_callback callback, void* user);

/* ---- Hand-over: redlock/lease.hpp and redlock/client.hpp ---- */

typedef void (*redlock_handle_callback)(void* user, redlock_error* error, char* handle);
typedef void (*redlock_validity_callback)(void* user, redlock_error* error, int64_t validity_ms);

/* Ends the lease, and gives a handle by which any process can adopt its lock. Free the handle with `free`. */
redlock_error* redlock_lease_detach(redlock_lease* lease, char** handle);
redlock_error* redlock_async_lease_detach(redlock_lease* lease, redlock_handle_callback callback, void* user);

/* Ends a writer's lease, and gives a reader's lease with no other writer in between. Free both leases. */
redlock_error* redlock_lease_downgrade(redlock_lease* lease, redlock_lease** reader);
redlock_error* redlock_async_lease_downgrade(redlock_lease* lease, redlock_lease_callback callback, void* user);

redlock_error* redlock_adopt(redlock_client* client, const char* handle, const redlock_lock_options* options,
                             redlock_lease** lease);
redlock_error* redlock_async_adopt(redlock_client* client, const char* handle, const redlock_lock_options* options,
                                   redlock_lease_callback callback, void* user);

/* Makes a detached lease last longer. The handle can still be adopted or renewed. */
redlock_error* redlock_renew(redlock_client* client, const char* handle, const redlock_lock_options* options,
                             int64_t* validity_ms);
redlock_error* redlock_async_renew(redlock_client* client, const char* handle, const redlock_lock_options* options,
                                   redlock_validity_callback callback, void* user);

/* ---- Elections: redlock/election.hpp ---- */

/* Waits to be elected, with no limit unless the options set one. The term is a fenced, renewed lease: release it to
 * resign. */
redlock_error* redlock_campaign(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                redlock_lease** term);
redlock_error* redlock_async_campaign(redlock_client* client, redlock_bytes name, const redlock_lock_options* options,
                                      redlock_lease_callback callback, void* user);

/* A leader's bytes are whatever a node sent, so check or escape them. */
typedef struct redlock_leader {
  redlock_bytes token;
  redlock_bytes host;
  int64_t pid;
  redlock_bytes payload;
} redlock_leader;

void redlock_leader_free(redlock_leader* leader);

typedef void (*redlock_leader_callback)(void* user, redlock_error* error, redlock_leader* leader);

/* Gives NULL if there is no leader. The answer can be stale, so never decide from it whether to lead. */
redlock_error* redlock_find_leader(redlock_client* client, redlock_bytes name, redlock_leader** leader);
redlock_error* redlock_async_find_leader(redlock_client* client, redlock_bytes name, redlock_leader_callback callback,
                                         void* user);

/* Calls `on_change` with the leader, and again at each change, until `cancel` fires. Then it calls `on_done`. */
redlock_error* redlock_async_watch_leader(redlock_client* client, redlock_bytes name, const redlock_cancel* cancel,
                                          redlock_leader_callback on_change, redlock_done_callback on_done, void* user);

/* ---- Partitions: redlock/partitions.hpp ---- */

/* One worker's time as the owner of a partition. It is renewed until it is freed, which hands it on. One that is freed
 * before it has ended mostly comes back to the same worker. */
typedef struct redlock_partition redlock_partition;

void redlock_partition_free(redlock_partition* partition);

/* It owns the partition. An error means that there was no memory for one, and the run goes on. */
typedef void (*redlock_partition_callback)(void* user, redlock_error* error, redlock_partition* partition);

/* Joins the workers that share `count` partitions, and calls `on_gain` for each that this worker gains, until the
 * options' cancel fires. It then succeeds. However the run ends, its partitions end too. */
redlock_error* redlock_run_partitions(redlock_client* client, redlock_bytes name, int count,
                                      const redlock_lock_options* options, redlock_partition_callback on_gain,
                                      void* user);
redlock_error* redlock_async_run_partitions(redlock_client* client, redlock_bytes name, int count,
                                            const redlock_lock_options* options, redlock_partition_callback on_gain,
                                            redlock_done_callback on_done, void* user);

/* These three do no I/O. A partition is valid until it ends. For NULL they give -1, zero and false. */
int redlock_partition_index(const redlock_partition* partition);
int64_t redlock_partition_fence(const redlock_partition* partition);
bool redlock_partition_valid(const redlock_partition* partition);

/* These tell when it is time to drain the partition and free it: when another worker should have it, when the run ends,
 * and on a loss. They work as `redlock_lease_on_lost` and `redlock_lease_lost_fd` do, except that the callback can run
 * on the thread that fires the cancel, and that a slow callback can delay the descriptor. */
redlock_error* redlock_partition_on_ended(redlock_partition* partition, redlock_loss_callback callback, void* user);
redlock_error* redlock_partition_ended_fd(redlock_partition* partition, int* fd);

/* The partition's lease, which stays valid while the partition drains. Use it to hear of a loss, to read the token, or
 * to release and learn the result. It belongs to the partition, so do not free it. */
redlock_lease* redlock_partition_lease(redlock_partition* partition);

typedef struct redlock_owners {
  const redlock_leader* const* owners; /* By index. It is NULL for a partition that has no owner. */
  size_t count;
} redlock_owners;

void redlock_owners_free(redlock_owners* owners);

typedef void (*redlock_owners_callback)(void* user, redlock_error* error, redlock_owners* owners);

/* The answer can be stale, so never decide from it whether to work. */
redlock_error* redlock_find_owners(redlock_client* client, redlock_bytes name, int count, redlock_owners** owners);
redlock_error* redlock_async_find_owners(redlock_client* client, redlock_bytes name, int count,
                                         redlock_owners_callback callback, void* user);

/* Calls `on_change` with the owners, and again at each change, until `cancel` fires. Then it calls `on_done`. */
redlock_error* redlock_async_watch_owners(redlock_client* client, redlock_bytes name, int count,
                                          const redlock_cancel* cancel, redlock_owners_callback on_change,
                                          redlock_done_callback on_done, void* user);

/* ---- The client's own state: redlock/stats.hpp ---- */

typedef enum redlock_node_state {
  REDLOCK_NODE_CONNECTING,
  REDLOCK_NODE_VOTING,
  REDLOCK_NODE_GUARDED,
  REDLOCK_NODE_BEHIND,
  REDLOCK_NODE_DOWN,
  REDLOCK_NODE_MISCONFIGURED
} redlock_node_state;

typedef struct redlock_node_status {
  const char* node;
  redlock_node_state state;
  const char* reason;
  int64_t guard_left_ms;
  int64_t latency_us;
} redlock_node_status;

/* Failures and losses are totals over all causes. `redlock_client_metrics` counts each cause. */
typedef struct redlock_stats {
  uint64_t acquired;
  uint64_t acquire_failures;
  uint64_t contended;
  uint64_t renewals;
  uint64_t renewal_failures;
  uint64_t losses;
  uint64_t released;
  uint64_t release_failures;
  uint64_t dropped_events;
  uint64_t held;
  uint64_t waiting;
  uint64_t blocked_by_record;
  uint64_t disagreements;
  const redlock_node_status* const* nodes;
  size_t node_count;
} redlock_stats;

/* Reads the client's own counters, and sends nothing to the nodes. */
redlock_error* redlock_client_stats(redlock_client* client, redlock_stats** stats);
void redlock_stats_free(redlock_stats* stats);

/* The metrics of redlock/metrics.hpp, histograms included, as the body of a /metrics page. Free it with `free`.
 * Every series gets the `count` labels that are given here. */
redlock_error* redlock_client_metrics(redlock_client* client, const char* const* label_names,
                                      const char* const* label_values, size_t count, char** text);

/* ---- Inspection: redlock/inspect.hpp. Never decide from a report whether work may run. ---- */

/* A holder's bytes are whatever a node sent, so escape them before you show them. */
typedef struct redlock_holder {
  redlock_kind kind;
  int permit;
  redlock_bytes token;
  redlock_bytes host; /* `host`, `pid` and `since_us` are empty or zero if another library made the token. */
  int64_t pid;
  int64_t since_us;
  int64_t time_left_ms;
  size_t nodes;
  size_t record_only;
  redlock_bytes payload;
} redlock_holder;

/* The callers of one client that wait for the same thing. */
typedef struct redlock_waiter {
  bool shared;
  int64_t since_us;
  redlock_kind kind;
  size_t count; /* How many names or permits the first of them wants at once. */
  int64_t waited_ms;
  size_t callers;
  redlock_bytes host; /* This and `pid` are empty or zero for a client of release 0.2.0 or before. */
  int64_t pid;
} redlock_waiter;

typedef struct redlock_node_view {
  const redlock_node_status* status;
  const char* problem;
  bool has_data;
  const redlock_holder* const* holders;
  size_t holder_count;
  const redlock_waiter* const* waiters;
  size_t waiter_count;
} redlock_node_view;

typedef enum redlock_lock_state {
  REDLOCK_STATE_FREE,
  REDLOCK_STATE_HELD,
  REDLOCK_STATE_PARTIAL,
  REDLOCK_STATE_DATA,
  REDLOCK_STATE_UNKNOWN
} redlock_lock_state;

typedef struct redlock_report {
  redlock_bytes name;
  redlock_lock_state state;
  size_t quorum;
  const redlock_holder* const* holders;
  size_t holder_count;
  const redlock_waiter* const* waiters;
  size_t waiter_count;
  const redlock_node_view* const* nodes;
  size_t node_count;
} redlock_report;

void redlock_report_free(redlock_report* report);

typedef void (*redlock_report_callback)(void* user, redlock_error* error, redlock_report* report);

redlock_error* redlock_inspect(redlock_client* client, redlock_bytes name, redlock_report** report);
redlock_error* redlock_async_inspect(redlock_client* client, redlock_bytes name, redlock_report_callback callback,
                                     void* user);

/* Calls `on_change` with the holders of the lock and of the first `permits` places of its semaphore, and again at each
 * change, until `cancel` fires. Then it calls `on_done`. */
redlock_error* redlock_async_watch_lock(redlock_client* client, redlock_bytes name, int permits,
                                        const redlock_cancel* cancel, redlock_report_callback on_change,
                                        redlock_done_callback on_done, void* user);

typedef struct redlock_listing {
  const redlock_report* const* reports;
  size_t report_count;
} redlock_listing;

void redlock_listing_free(redlock_listing* listing);

typedef void (*redlock_listing_callback)(void* user, redlock_error* error, redlock_listing* listing);

redlock_error* redlock_list_locks(redlock_client* client, redlock_bytes prefix, redlock_listing** listing);
redlock_error* redlock_async_list_locks(redlock_client* client, redlock_bytes prefix, redlock_listing_callback callback,
                                        void* user);

/* Frees the lock that has this token, now or within `delay_ms`. Use it only if the holder has stopped for good, since a
 * holder that still runs would overlap with the next one. */
redlock_error* redlock_release_token(redlock_client* client, redlock_bytes name, redlock_bytes token, int64_t delay_ms);
redlock_error* redlock_async_release_token(redlock_client* client, redlock_bytes name, redlock_bytes token,
                                           int64_t delay_ms, redlock_done_callback callback, void* user);

typedef enum redlock_severity {
  REDLOCK_SEVERITY_WARNING,
  REDLOCK_SEVERITY_MISCONFIGURED,
  REDLOCK_SEVERITY_UNSAFE
} redlock_severity;

typedef struct redlock_finding {
  redlock_severity severity;
  const char* message;
} redlock_finding;

typedef struct redlock_node_diagnosis {
  const redlock_node_status* status;
  bool usable;
  const int64_t* latency_us; /* This and `clock_offset_us` are NULL if they are not known. */
  const int64_t* clock_offset_us;
  const char* role;
  const char* eviction;
  const char* persistence;
  const redlock_finding* const* findings;
  size_t finding_count;
} redlock_node_diagnosis;

typedef struct redlock_diagnosis {
  size_t quorum;
  size_t usable;
  const redlock_node_diagnosis* const* nodes;
  size_t node_count;
  const redlock_finding* const* findings;
  size_t finding_count;
  const redlock_bytes* checked;
  size_t checked_count;
  const redlock_bytes* unchecked;
  size_t unchecked_count;
} redlock_diagnosis;

void redlock_diagnosis_free(redlock_diagnosis* diagnosis);

typedef void (*redlock_diagnosis_callback)(void* user, redlock_error* error, redlock_diagnosis* diagnosis);

redlock_error* redlock_diagnose(redlock_client* client, redlock_diagnosis** diagnosis);
redlock_error* redlock_async_diagnose(redlock_client* client, redlock_diagnosis_callback callback, void* user);

/* ---- Completion queues, which have no C++ counterpart ---- */

/* A queue keeps what the library's threads produce until a thread of yours takes it, so none of your code has to run on
 * theirs. Make one queue for each owner: a call, a watch, a wait for a loss, or the hooks of a client.
 * In a forked child, an inherited queue acts as closed, and freeing it leaves its contents to the parent. */
typedef struct redlock_queue redlock_queue;

typedef enum redlock_completion_kind {
  REDLOCK_COMPLETION_RESULT, /* The last completion of a call, a watch or a client's hooks. */
  REDLOCK_COMPLETION_CHANGE, /* A watch has seen a new `leader`, `report` or `owners`. */
  REDLOCK_COMPLETION_LOSS,
  REDLOCK_COMPLETION_LOG,
  REDLOCK_COMPLETION_EVENT,
  REDLOCK_COMPLETION_GAIN, /* A run has gained a `partition`. */
  REDLOCK_COMPLETION_END   /* A partition has ended. */
} redlock_completion_kind;

/* A completion has a member for each argument of the callbacks and hooks above. Those that do not apply are NULL or
 * zero. */
typedef struct redlock_completion {
  redlock_completion_kind kind;
  uint64_t dropped; /* How many completions the queue's limit has dropped since the last take. */
  redlock_error* error;
  redlock_lease* lease;
  char* handle;
  int64_t validity_ms;
  redlock_leader* leader;
  redlock_report* report;
  redlock_listing* listing;
  redlock_diagnosis* diagnosis;
  const redlock_event* event;
  const char* log_line;
  redlock_log_level log_level;
  redlock_partition* partition;
  redlock_owners* owners;
} redlock_completion;

/* Frees the members too, which releases a lease. To keep a member that is not const, copy it and set it to NULL. */
void redlock_completion_free(redlock_completion* completion);

/* The queue holds `limit` completions, from 1 to 1,000,000, and frees the oldest to make room for another. */
redlock_error* redlock_queue_new(size_t limit, redlock_queue** queue);

/* Gives up on the owner: fires the queue's cancel, wakes all who wait, and frees every completion that is in the queue
 * or comes later. A lease that nobody has taken is therefore released. */
void redlock_queue_close(redlock_queue* queue);

/* Closes the queue and frees it. Its call may still be running. */
void redlock_queue_free(redlock_queue* queue);

/* The cancel that closing fires, for a call's options or a watch. It belongs to the queue, so do not free it. It is
 * NULL for an inherited queue. */
redlock_cancel* redlock_queue_cancel(redlock_queue* queue);

/* Gives the oldest completion, or NULL if none comes within the timeout. A closed queue gives REDLOCK_CLOSED. */
redlock_error* redlock_queue_take(redlock_queue* queue, int64_t timeout_ms, redlock_completion** completion);

/* Makes the `user` argument for one async call whose callbacks are the `redlock_post_` functions below. It is valid
 * until the call's result is posted, even if the queue is freed first. If the call returns an error, and so will not
 * call back, pass `user` and that error to `redlock_post_done` yourself. Never pass the queue itself as `user`. */
void* redlock_queue_user(redlock_queue* queue);

/* Each of these callbacks posts a REDLOCK_COMPLETION_RESULT, and uses up `user`. */
void redlock_post_done(void* user, redlock_error* error);
void redlock_post_lease(void* user, redlock_error* error, redlock_lease* lease);
void redlock_post_handle(void* user, redlock_error* error, char* handle);
void redlock_post_validity(void* user, redlock_error* error, int64_t validity_ms);
void redlock_post_leader(void* user, redlock_error* error, redlock_leader* leader);
void redlock_post_report(void* user, redlock_error* error, redlock_report* report);
void redlock_post_listing(void* user, redlock_error* error, redlock_listing* listing);
void redlock_post_diagnosis(void* user, redlock_error* error, redlock_diagnosis* diagnosis);
void redlock_post_owners(void* user, redlock_error* error, redlock_owners* owners);

/* These post a REDLOCK_COMPLETION_CHANGE. Pass one as a watch's `on_change`, with `redlock_post_done` as `on_done`. */
void redlock_post_leader_change(void* user, redlock_error* error, redlock_leader* leader);
void redlock_post_report_change(void* user, redlock_error* error, redlock_report* report);
void redlock_post_owners_change(void* user, redlock_error* error, redlock_owners* owners);

/* Posts a REDLOCK_COMPLETION_GAIN. Pass it as a run's `on_gain`, with `redlock_post_done` as `on_done`. The queue's
 * limit must be above the count of partitions, since one that is dropped is handed on. */
void redlock_post_gain(void* user, redlock_error* error, redlock_partition* partition);

/* Posts a REDLOCK_COMPLETION_LOSS when the lease is lost, or at once if it has been. A release is not a loss. Any
 * number of queues may follow one lease, but a queue follows only the last lease that it was given. */
redlock_error* redlock_queue_follow_lease(redlock_queue* queue, redlock_lease* lease);

/* The same for a REDLOCK_COMPLETION_END, when the partition ends. It replaces any lease that the queue follows. */
redlock_error* redlock_queue_follow_partition(redlock_queue* queue, redlock_partition* partition);

/* Sets the options' log hook, and their event hook if `with_events`, to post copies to the queue. A last
 * REDLOCK_COMPLETION_RESULT is posted once the options and every client that was opened from them have been freed. */
redlock_error* redlock_queue_follow_hooks(redlock_queue* queue, redlock_options* options, bool with_events);

/* A poller lets an event loop wait for any number of queues on one descriptor. It stores one tag for each queue. In a
 * forked child, an inherited poller gives no tags, and adding to it gives REDLOCK_CLOSED. */
typedef struct redlock_poller redlock_poller;

redlock_error* redlock_poller_new(redlock_poller** poller);
void redlock_poller_free(redlock_poller* poller);

/* A descriptor that is readable while `redlock_poller_take` has tags to give. Poll it, but do not read or close it. */
int redlock_poller_fd(const redlock_poller* poller);

/* Marks `tag` as ready whenever the queue gets a completion or is closed, and at once if it has one or is closed now.
 * This replaces the queue's earlier poller and tag. Freeing the queue removes its tag. */
redlock_error* redlock_poller_add(redlock_poller* poller, redlock_queue* queue, uint64_t tag);

/* Gives up to `capacity` ready tags, oldest first, and returns how many. It does not wait. A tag is given once however
 * many completions its queue has, so take them all, or add the queue again. */
size_t redlock_poller_take(redlock_poller* poller, uint64_t* tags, size_t capacity);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
