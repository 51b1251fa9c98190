#include "hold_limit.hpp"

#include <utility>

#include "text.hpp"

namespace redlock::cli {

Options HoldLimit::attach_to(Options options) const {
  if (max_hold_) {
    options.on_event = [heard = heard_](const Event& event) mutable {
      if (event.loss && heard) {
        std::exchange(heard, nullptr)->set_value(*event.loss);
      }
    };
  }
  return options;
}

std::string HoldLimit::describe_loss() const {
  // `valid()` turns false by the clock, a moment before the client sends the event with the reason, so wait for it.
  const bool reached = max_hold_ && reason_.wait_for(std::chrono::seconds(2)) == std::future_status::ready &&
                       reason_.get() == LossReason::max_hold;
  return reached ? "has reached its --max-hold of " + duration_text(*max_hold_) : "is lost";
}

}  // namespace redlock::cli
