#include "support/wall_clock.hpp"

namespace redlock::support {

std::vector<std::string> WallClock::environment() const {
  return {"LD_PRELOAD=" SHIFTED_CLOCK, "CLOCK_SHIFT_FILE=" + dir_.path() + "/shift"};
}

void WallClock::set_ahead(std::chrono::seconds shift) const { dir_.write("shift", std::to_string(shift.count())); }

}  // namespace redlock::support
