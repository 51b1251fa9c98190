#pragma once

#include <functional>
#include <ostream>
#include <string>

#include "harness/entrant.hpp"

namespace redlock::bench {

/// Prints each outcome as a line: the contender, and then its figures as NAME=NUMBER, or "error" and the cause.
class Log {
 public:
  explicit Log(std::ostream& out) : out_(out) {}

  void record(const std::string& contender, const Figures& figures);

  /// Returns whether `work` succeeded. What it throws is printed as the contender's error.
  bool attempt(const std::string& contender, const std::function<void()>& work);

  bool has_errors() const { return has_errors_; }

 private:
  std::ostream& out_;
  bool has_errors_ = false;
};

}  // namespace redlock::bench
