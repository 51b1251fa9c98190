#pragma once

#include <gtest/gtest.h>
#include <poll.h>
#include <redlock/redlock.h>
#include <redlock/testing.h>

#include <cstdlib>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "support/nodes.hpp"

namespace redlock::c_test {

constexpr std::int64_t an_hour = 3'600'000;

struct Free {
  void operator()(redlock_options* it) const { redlock_options_free(it); }
  void operator()(redlock_lock_options* it) const { redlock_lock_options_free(it); }
  void operator()(redlock_cancel* it) const { redlock_cancel_free(it); }
  void operator()(redlock_client* it) const { redlock_client_free(it); }
  void operator()(redlock_lease* it) const { redlock_lease_free(it); }
  void operator()(redlock_error* it) const { redlock_error_free(it); }
  void operator()(redlock_leader* it) const { redlock_leader_free(it); }
  void operator()(redlock_partition* it) const { redlock_partition_free(it); }
  void operator()(redlock_owners* it) const { redlock_owners_free(it); }
  void operator()(redlock_stats* it) const { redlock_stats_free(it); }
  void operator()(redlock_report* it) const { redlock_report_free(it); }
  void operator()(redlock_listing* it) const { redlock_listing_free(it); }
  void operator()(redlock_diagnosis* it) const { redlock_diagnosis_free(it); }
  void operator()(redlock_queue* it) const { redlock_queue_free(it); }
  void operator()(redlock_poller* it) const { redlock_poller_free(it); }
  void operator()(redlock_completion* it) const { redlock_completion_free(it); }
  void operator()(redlock_fake_nodes* it) const { redlock_fake_nodes_free(it); }
  void operator()(char* it) const { std::free(it); }
};

template <class T>
using Own = std::unique_ptr<T, Free>;

/// Frees the error. Success is zero.
inline int code_of(redlock_error* error) { return error ? Own<redlock_error>(error)->code : 0; }

inline void must(redlock_error* error) {
  if (error) {
    throw std::runtime_error(Own<redlock_error>(error)->message);
  }
}

/// What a function gives in its last argument.
template <class T, class Function, class... Args>
Own<T> made(Function function, Args... args) {
  T* output = nullptr;
  must(function(args..., &output));
  return Own<T>(output);
}

inline std::string text(redlock_bytes bytes) { return {bytes.data, bytes.size}; }

inline bool is_readable(int fd, int wait_ms) {
  pollfd entry{.fd = fd, .events = POLLIN, .revents = 0};
  return poll(&entry, 1, wait_ms) == 1 && entry.revents == POLLIN;
}

/// Pass `callback` and its address to an async call. It throws if that calls back twice.
template <class... Output>
class Later {
 public:
  static void callback(void* user, redlock_error* error, Output... output) {
    // The test may destroy this as soon as the value is set.
    const auto promise = static_cast<Later*>(user)->promise_;
    promise->set_value({code_of(error), output...});
  }

  int code() const { return std::get<0>(future_.get()); }
  auto value() const { return std::get<1>(future_.get()); }

 private:
  using Outcome = std::tuple<int, Output...>;
  std::shared_ptr<std::promise<Outcome>> promise_ = std::make_shared<std::promise<Outcome>>();
  std::shared_future<Outcome> future_ = promise_->get_future();
};

/// Three real servers, and a C client of them.
class CInterface : public ::testing::Test {
 protected:
  Own<redlock_options> client_options() const {
    auto settings = made<redlock_options>(redlock_options_new);
    const std::string list = nodes.address_list();
    const char* const entry = list.c_str();
    must(redlock_options_set_nodes(settings.get(), &entry, 1));
    must(redlock_options_set_restart_guard(settings.get(), false));
    must(redlock_options_set_node_timeout(settings.get(), an_hour));
    return settings;
  }

  static Own<redlock_client> open(const Own<redlock_options>& settings) {
    auto opened = made<redlock_client>(redlock_client_open, settings.get());
    must(redlock_wait_ready(opened.get(), an_hour));
    return opened;
  }

  Own<redlock_lease> acquire(const char* name) const {
    return made<redlock_lease>(redlock_acquire, client.get(), redlock_text(name), options.get());
  }

  Own<redlock_report> report_on(const char* name) const {
    return made<redlock_report>(redlock_inspect, client.get(), redlock_text(name));
  }

  /// The only partition of a run, which lasts until the client closes or the options' cancel fires.
  Own<redlock_partition> gain(const char* name) const {
    const auto queue = made<redlock_queue>(redlock_queue_new, 2U);
    must(redlock_async_run_partitions(client.get(), redlock_text(name), 1, options.get(), redlock_post_gain,
                                      redlock_post_done, redlock_queue_user(queue.get())));
    const auto gained = made<redlock_completion>(redlock_queue_take, queue.get(), REDLOCK_FOREVER);
    return Own<redlock_partition>(std::exchange(gained->partition, nullptr));
  }

  void TearDown() override { must(client ? redlock_client_close(client.get()) : nullptr); }

  support::Nodes nodes{3};
  Own<redlock_client> client = open(client_options());
  Own<redlock_lock_options> options = made<redlock_lock_options>(redlock_lock_options_new);
};

}  // namespace redlock::c_test
