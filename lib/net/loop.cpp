#include "net/loop.hpp"

#include <event2/event.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <new>
#include <system_error>
#include <utility>

#include "net/fork.hpp"

namespace redlock::net {
namespace {

using std::chrono::nanoseconds;

event_base* new_base() {
  const std::unique_ptr<event_config, void (*)(event_config*)> config(event_config_new(), event_config_free);
  // libevent ends the process if it runs out of descriptors here, so try opening three first, and throw if we cannot.
  {
    const std::array<Wakeup, 3> spare;
  }
  event_config_set_flag(config.get(), EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
  event_config_require_features(config.get(), EV_FEATURE_ET);
  event_base* const base = event_base_new_with_config(config.get());
  if (!base) {
    throw std::system_error(errno, std::generic_category(), "event_base_new");
  }
  return base;
}

short flags_of(IoEvent::For what) {
  return static_cast<short>(EV_PERSIST | (what == IoEvent::For::writing ? EV_WRITE : EV_READ) |
                            (what == IoEvent::For::each_write_to_it ? EV_ET : 0));
}

void call_a_copy(evutil_socket_t /*fd*/, short /*what*/, void* callback) {
  const ForkDelay delay(ForkDelay::Work::io);
  std::function<void()>{*static_cast<std::function<void()>*>(callback)}();
}

}  // namespace

nanoseconds now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

Loop::Loop() : base_(new_base(), event_base_free) {}

void Loop::run_once() { event_base_loop(base_.get(), EVLOOP_ONCE); }

IoEvent::IoEvent(Loop& loop, int fd, For what, std::function<void()> callback)
    : callback_(std::move(callback)),
      event_(event_new(loop.base_.get(), fd, flags_of(what), call_a_copy, &callback_), event_free) {
  if (!event_) {
    throw std::bad_alloc();
  }
  enable(fd >= 0);
}

void IoEvent::enable(bool enabled) {
  if (std::exchange(enabled_, enabled) == enabled) {
    return;
  }
  if (enabled) {
    event_add(event_.get(), nullptr);
  } else {
    event_del(event_.get());
  }
}

void IoEvent::trigger() { event_active(event_.get(), EV_READ, 0); }

Timer::Timer(Loop& loop)
    : timer_(Descriptor::checked(timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK), "timerfd_create")),
      ready_(loop, timer_.get(), IoEvent::For::reading, [this] {
        if (std::uint64_t expiries = 0; read(timer_.get(), &expiries, sizeof expiries) > 0) {
          at_ = nanoseconds::max();
        }
      }) {}

void Timer::set_no_later_than(nanoseconds at) {
  if (at >= at_) {
    return;
  }
  // Zero would disarm the timer.
  at_ = std::max(at, nanoseconds(1));
  const auto seconds = std::chrono::floor<std::chrono::seconds>(at_);
  const itimerspec when{.it_interval = {}, .it_value = {.tv_sec = seconds.count(), .tv_nsec = (at_ - seconds).count()}};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &when, nullptr);
}

Wakeup::Wakeup() : event_(Descriptor::checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {}

void Wakeup::signal() const { eventfd_write(event_.get(), 1); }

}  // namespace redlock::net
