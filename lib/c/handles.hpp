#pragma once

// The definitions of the C interface's opaque handles, and checked access to the C++ objects in them.

#include <memory>
#include <stop_token>

#include "c/arguments.hpp"
#include "c/loss_listeners.hpp"
#include "redlock/client.hpp"
#include "redlock/partitions.hpp"

struct redlock_options {
  redlock::Options value;
};

struct redlock_lock_options {
  redlock::LockOptions value;
};

struct redlock_cancel {
  std::stop_source value;
};

struct redlock_client {
  redlock::Client value;
};

struct redlock_lease {
  redlock::Lease value;

  /// `redlock_lease_on_lost` holds a copy of this pointer, since for a lost lease it runs the callback at once, and the
  /// callback may free the lease.
  std::shared_ptr<redlock::c::LossListeners> listeners = std::make_shared<redlock::c::LossListeners>();
};

struct redlock_partition {
  /// Its lease has been moved to `lease`, so it gives only the index and the end.
  redlock::Partition signals;
  redlock_lease lease;

  /// It comes last, so that it is gone before freeing the partition ends it. It is shared as a lease's listeners are.
  std::shared_ptr<redlock::c::LossListeners> end_listeners = std::make_shared<redlock::c::LossListeners>();
};

namespace redlock::c {

inline Options& value_of(redlock_options* options) { return given(options, "options").value; }
inline LockOptions& value_of(redlock_lock_options* options) { return given(options, "options").value; }
inline const Client& value_of(redlock_client* client) { return given(client, "client").value; }
inline Lease& value_of(redlock_lease* lease) { return given(lease, "lease").value; }
inline std::stop_token token_of(const redlock_cancel* cancel) { return given(cancel, "cancel").value.get_token(); }
inline LockOptions or_defaults(const redlock_lock_options* options) { return options ? options->value : LockOptions(); }

/// `redlock_client_close` must wait for due callbacks. `Client::close` waits only until an executor has been handed
/// them, so a C client has an executor that runs each one as it is handed over.
inline Options for_opening(const redlock_options* options) {
  Options settings = given(options, "options").value;
  settings.executor = [](const auto& task) { task(); };
  return settings;
}

}  // namespace redlock::c
