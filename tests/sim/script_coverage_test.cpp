#include "sim/script_coverage.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "sim/scenario.hpp"

namespace redlock::sim {
namespace {

// How a report names the first line of `file` that contains `code`.
std::string place_in_script(const std::string& file, std::string_view code) {
  std::ifstream stream(SCRIPTS_FOLDER "/" + file);
  int number = 1;
  for (std::string line; std::getline(stream, line) && line.find(code) == std::string::npos;) {
    ++number;
  }
  return fmt::format("{}:{}: {}", file, number, code);
}

TEST(ScriptCoverage, ListsALineByItsOwnFileUntilASeedReachesIt) {
  const std::string in_every_check = place_in_script("notes.lua", "local from =");
  const std::string only_with_many_floors = place_in_script("floors.lua", "local last =");
  const ScriptCoverage coverage;
  EXPECT_NE(coverage.report().find(in_every_check), std::string::npos);
  Tally tally;
  ASSERT_FALSE(run_seed(1, tally));
  EXPECT_EQ(coverage.report().find(in_every_check), std::string::npos);
  EXPECT_NE(coverage.report().find(only_with_many_floors), std::string::npos);
}

}  // namespace
}  // namespace redlock::sim
