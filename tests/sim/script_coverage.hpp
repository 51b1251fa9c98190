#pragma once

#include <map>
#include <set>
#include <string>

namespace redlock::sim {

/// Notes which lines of the shipped scripts the simulator's servers reach while it exists. There can be one at a time.
class ScriptCoverage {
 public:
  ScriptCoverage();
  ScriptCoverage(const ScriptCoverage&) = delete;
  ScriptCoverage& operator=(const ScriptCoverage&) = delete;
  ~ScriptCoverage();

  /// A line "<file>:<line>: <code>" for each line of `lib/redis/scripts` that has code and was not reached.
  /// A file that several scripts include counts as one.
  std::string report() const;

 private:
  /// Lines of the joined scripts, by their SHA-1. The interpreter adds to them, even if this object is const.
  mutable std::map<std::string, std::set<int>, std::less<>> reached_;
};

}  // namespace redlock::sim
