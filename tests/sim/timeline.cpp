#include "sim/timeline.hpp"

#include <algorithm>
#include <utility>

namespace redlock::sim {

Time Clock::when(Duration reading) const {
  Time time = core::scaled(reading - offset, 1 / rate) - 2ns;
  while (read(time) < reading) {
    ++time;
  }
  return time;
}

void Timeline::at(Time time, Event event) {
  agenda_.emplace(std::max(time, now_), events_.size());
  events_.push_back(std::move(event));
}

bool Timeline::step(Time limit) {
  if (agenda_.empty() || agenda_.top().first > limit) {
    now_ = limit;
    return false;
  }
  now_ = agenda_.top().first;
  const Event event = std::move(events_[agenda_.top().second]);
  agenda_.pop();
  event();
  return true;
}

void Timeline::add_line(const std::string& line) { trace_ += fmt::format("{:10.3f} ms  {}\n", in_millis(now_), line); }

}  // namespace redlock::sim
