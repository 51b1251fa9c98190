#include "harness/log.hpp"

#include <algorithm>
#include <exception>
#include <iomanip>

namespace redlock::bench {

void Log::record(const std::string& contender, const Figures& figures) {
  out_ << contender << std::setprecision(7);
  for (const auto& [name, value] : figures) {
    out_ << ' ' << name << '=' << value;
  }
  out_ << '\n' << std::flush;
}

bool Log::attempt(const std::string& contender, const std::function<void()>& work) try {
  work();
  return true;
} catch (const std::exception& error) {
  std::string cause = error.what();
  std::ranges::replace(cause, '\n', ' ');
  out_ << contender << " error " << cause << '\n' << std::flush;
  has_errors_ = true;
  return false;
}

}  // namespace redlock::bench
