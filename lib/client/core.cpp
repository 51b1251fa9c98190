#include "client/core.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

#include "client/calls.hpp"
#include "client/driver.hpp"
#include "net/loop.hpp"
#include "protocol/explain.hpp"

namespace redlock::client {
namespace {

// Spares a process that never forks a system call in every call and every `Lease::valid`. It is set before the fork,
// since the host's own handler in the child may run ahead of ours.
bool may_have_forked() {
  static std::atomic<bool> forked = false;
  static const bool watching = pthread_atfork([] { forked = true; }, nullptr, nullptr) == 0;
  return forked || !watching;
}

}  // namespace

std::shared_ptr<Core> Core::start(protocol::Config config, std::unique_ptr<Transport> transport,
                                  const Options& options) {
  may_have_forked();  // Starts the watch.
  return {new Core(std::move(config), std::move(transport), options), [](Core* core) {
            if (!core->is_forked()) {
              delete core;
            }
          }};
}

Core::Core(protocol::Config config, std::unique_ptr<Transport> transport, const Options& options)
    : process_(getpid()),
      config_(std::move(config)),
      hooks_(std::make_shared<Hooks>(options)),
      transport_(std::move(transport)),
      inbox_(*transport_),
      driver_(std::make_unique<Driver>(config_, *transport_, hooks_)),
      callbacks_("redlock-calls", [hooks = hooks_](Task task) { hooks->execute(std::move(task)); }),
      signals_("redlock-lost", [](Task task) { task(); }),
      io_thread_(net::start_deaf_thread([this] {
        pthread_setname_np(pthread_self(), "redlock-io");
        driver_->run(inbox_, callbacks_, signals_);
        io_end_.set_value();
      })) {}

Core::~Core() {
  stop_io();
  io_thread_.join();
  // Either worker may be waiting for the other, as a stop callback's destructor does.
  if (is_own_thread()) {
    callbacks_.let_go();
    signals_.let_go();
  }
}

bool Core::is_forked() const { return may_have_forked() && getpid() != process_; }

void Core::submit(std::unique_ptr<Call> call) {
  if (!is_forked()) {
    call = inbox_.put(std::move(call));
  }
  if (call) {
    turn_away(std::move(call));
  }
}

void Core::block_on(std::unique_ptr<Call> call) {
  std::future<std::unique_ptr<Call>> ended = call->blocked_caller.emplace().get_future();
  submit(std::move(call));
  transport_->on_blocked([&](protocol::Duration limit) { return ended.wait_for(limit) == std::future_status::ready; });
  ended.get()->deliver();
}

void Core::turn_away(std::unique_ptr<Call> call) {
  if (is_forked()) {
    call->error = Error(Errc::closed, "the client belongs to the parent process. Open a new one after a fork.");
  } else {
    call->error = protocol::client_closed();
  }
  if (auto caller = std::exchange(call->blocked_caller, {})) {
    caller->set_value(std::move(call));
  } else if (call->has_callback()) {
    Task task = [call = std::move(call)] { call->deliver(); };
    if (is_forked()) {
      std::thread([hooks = hooks_, task = std::move(task)]() mutable { hooks->shield(task); }).detach();
    } else {
      callbacks_.post(std::move(task));
    }
  }
}

Stats Core::stats() {
  if (is_forked()) {
    return {};
  }
  if (Result<Stats> stats = wait_for(std::make_unique<StatsCall>())) {
    return std::move(*stats);
  }
  io_ended_.wait();
  return driver_->stats();
}

void Core::close() {
  if (is_forked()) {
    return;
  }
  stop_io();
  signals_.flush();
  // The user may destroy the executor next.
  if (hooks_->has_executor() && !is_own_thread()) {
    callbacks_.flush();
  }
}

void Core::flush() {
  signals_.flush();
  callbacks_.flush();
}

void Core::stop_io() {
  inbox_.put(std::make_unique<CloseCall>(), true);
  io_ended_.wait();
}

}  // namespace redlock::client
