// The C functions for the settings of a client and of an acquire.

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "c/queue.hpp"
#include "c/structs.hpp"

using namespace redlock;
using namespace redlock::c;
using std::chrono::milliseconds;

static_assert(REDLOCK_FOREVER == forever.count());
static_assert(REDLOCK_EXPIRY_WATCHED == static_cast<int>(Expiry::watched));
static_assert(REDLOCK_LOG_ERROR == static_cast<int>(LogLevel::error));

redlock_error* redlock_options_new(redlock_options** options) {
  return giving(options, [] { return Result<Options>(); });
}

redlock_error* redlock_options_from_env(redlock_options** options) { return giving(options, Options::from_env); }

redlock_error* redlock_options_copy(const redlock_options* options, redlock_options** copy) {
  return giving(copy, [&] { return Result<Options>(given(options, "options").value); });
}

void redlock_options_free(redlock_options* options) { delete options; }

redlock_error* redlock_options_set_nodes(redlock_options* options, const char* const* nodes, size_t count) {
  return guarded([&] {
    std::vector<std::string> copies;
    for (const char* const node : array_in(nodes, count, "nodes")) {
      copies.emplace_back(string_in(node, "a node"));
    }
    value_of(options).nodes = std::move(copies);
  });
}

redlock_error* redlock_options_set_key_prefix(redlock_options* options, redlock_bytes prefix) {
  return guarded([&] { value_of(options).key_prefix = bytes_in(prefix, "prefix"); });
}

redlock_error* redlock_options_set_node_timeout(redlock_options* options, int64_t ms) {
  return guarded([&] { value_of(options).node_timeout = milliseconds(ms); });
}

redlock_error* redlock_options_set_drift_factor(redlock_options* options, double factor) {
  return guarded([&] { value_of(options).drift_factor = factor; });
}

redlock_error* redlock_options_set_max_ttl(redlock_options* options, int64_t ms) {
  return guarded([&] { value_of(options).max_ttl = milliseconds(ms); });
}

redlock_error* redlock_options_set_expiry(redlock_options* options, int expiry) {
  return guarded([&] { value_of(options).expiry = static_cast<Expiry>(expiry); });
}

redlock_error* redlock_options_set_restart_guard(redlock_options* options, bool on) {
  return guarded([&] { value_of(options).restart_guard = on; });
}

redlock_error* redlock_options_set_allow_eviction(redlock_options* options, bool on) {
  return guarded([&] { value_of(options).allow_eviction = on; });
}

redlock_error* redlock_options_set_password_file(redlock_options* options, const char* path) {
  return guarded([&] { value_of(options).credentials = password_file(std::string(string_in(path, "path"))); });
}

redlock_error* redlock_options_set_tls_ca_file(redlock_options* options, const char* path) {
  return guarded([&] { value_of(options).tls.ca_file = string_in(path, "path"); });
}

redlock_error* redlock_options_set_tls_cert_file(redlock_options* options, const char* path) {
  return guarded([&] { value_of(options).tls.cert_file = string_in(path, "path"); });
}

redlock_error* redlock_options_set_tls_key_file(redlock_options* options, const char* path) {
  return guarded([&] { value_of(options).tls.key_file = string_in(path, "path"); });
}

redlock_error* redlock_options_set_tls_server_name(redlock_options* options, const char* name) {
  return guarded([&] { value_of(options).tls.server_name = string_in(name, "name"); });
}

redlock_error* redlock_options_set_on_log(redlock_options* options, redlock_log_hook hook, void* user) {
  return guarded([&] {
    value_of(options).on_log = [hook = &given(hook, "hook"), user](LogLevel level, std::string_view line) {
      hook(user, static_cast<redlock_log_level>(level), std::string(line).c_str());
    };
  });
}

redlock_error* redlock_options_set_on_event(redlock_options* options, redlock_event_hook hook, void* user) {
  return guarded([&] {
    value_of(options).on_event = [hook = &given(hook, "hook"), user](const Event& event) {
      Structs structs;
      const redlock_event copy = structs.from(event);
      hook(user, &copy);
    };
  });
}

redlock_error* redlock_queue_follow_hooks(redlock_queue* queue, redlock_options* options, bool with_events) {
  return guarded([&] {
    Options& settings = value_of(options);
    // Every copy of the hooks shares this pointer, so the result is posted when the last copy is destroyed.
    const std::shared_ptr<redlock_queue> shared(given(queue, "queue").add_owner(),
                                                [](void* user) { redlock_post_done(user, nullptr); });
    settings.on_log = [shared](LogLevel level, std::string_view line) {
      redlock_completion completion = completion_of(REDLOCK_COMPLETION_LOG);
      completion.log_level = static_cast<redlock_log_level>(level);
      completion.log_line = to_c(std::string(line));
      shared->post(completion);
    };
    if (with_events) {
      settings.on_event = [shared](const Event& event) {
        redlock_completion completion = completion_of(REDLOCK_COMPLETION_EVENT);
        completion.event = to_c(event);
        shared->post(completion);
      };
    }
  });
}

redlock_error* redlock_cancel_new(redlock_cancel** cancel) {
  return giving(cancel, [] { return Result<std::stop_source>(); });
}

// This fires a copy of the stop source, since the callback of a cancelled call may free the handle before it returns.
redlock_error* redlock_cancel_fire(redlock_cancel* cancel) {
  return guarded([&] { std::stop_source(given(cancel, "cancel").value).request_stop(); });
}

void redlock_cancel_free(redlock_cancel* cancel) { delete cancel; }

redlock_error* redlock_lock_options_new(redlock_lock_options** options) {
  return giving(options, [] { return Result<LockOptions>(); });
}

void redlock_lock_options_free(redlock_lock_options* options) { delete options; }

redlock_error* redlock_lock_options_set_ttl(redlock_lock_options* options, int64_t ms) {
  return guarded([&] { value_of(options).ttl = milliseconds(ms); });
}

redlock_error* redlock_lock_options_set_wait(redlock_lock_options* options, int64_t ms) {
  return guarded([&] { value_of(options).wait = milliseconds(ms); });
}

redlock_error* redlock_lock_options_set_fenced(redlock_lock_options* options, bool on) {
  return guarded([&] { value_of(options).fenced = on; });
}

redlock_error* redlock_lock_options_set_auto_renew(redlock_lock_options* options, bool on) {
  return guarded([&] { value_of(options).auto_renew = on; });
}

redlock_error* redlock_lock_options_set_max_hold(redlock_lock_options* options, int64_t ms) {
  return guarded([&] { value_of(options).max_hold = milliseconds(ms); });
}

redlock_error* redlock_lock_options_set_stop_margin(redlock_lock_options* options, int64_t ms) {
  return guarded([&] { value_of(options).stop_margin = milliseconds(ms); });
}

redlock_error* redlock_lock_options_set_outage_wait(redlock_lock_options* options, int64_t ms) {
  return guarded([&] { value_of(options).outage_wait = milliseconds(ms); });
}

redlock_error* redlock_lock_options_set_context(redlock_lock_options* options, redlock_bytes context) {
  return guarded([&] { value_of(options).context = bytes_in(context, "context"); });
}

redlock_error* redlock_lock_options_set_payload(redlock_lock_options* options, redlock_bytes payload) {
  return guarded([&] { value_of(options).payload = bytes_in(payload, "payload"); });
}

redlock_error* redlock_lock_options_set_cancel(redlock_lock_options* options, const redlock_cancel* cancel) {
  return guarded([&] { value_of(options).stop = token_of(cancel); });
}
