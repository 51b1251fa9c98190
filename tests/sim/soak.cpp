// Runs seeds until one fails, and then prints its trace. See `scripts/soak`.

#include <charconv>
#include <ctime>
#include <exception>
#include <iostream>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/rare_branches.hpp"
#include "sim/scenario.hpp"
#include "sim/script_coverage.hpp"

namespace {

std::optional<std::uint64_t> parse(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

int soak(std::uint64_t count, std::uint64_t first) {
  redlock::sim::Tally tally;
  for (std::uint64_t done = 1; done <= count; ++done) {
    const std::uint64_t seed = first + done - 1;
    const auto violation = redlock::sim::run_seed(seed, tally);
    if (violation || count == 1) {
      std::cout << redlock::sim::trace_seed(seed);
    }
    if (violation) {
      std::cout << fmt::format("Seed {} violates {}: {}.\n", seed, violation->rule, violation->detail);
      return 1;
    }
    if (done % 20'000 == 0 || done == count) {
      std::cout
          << fmt::format(
                 "Seeds {} to {}: no violation in {} grants, {} renewals, {} losses, {} hand-overs and {} bursts; "
                 "{:.1f} s of CPU.\n",
                 first, seed, std::reduce(tally.grants.begin(), tally.grants.end()), tally.renewals, tally.losses,
                 std::reduce(tally.hand_overs.begin(), tally.hand_overs.end()), tally.bursts,
                 static_cast<double>(std::clock()) / CLOCKS_PER_SEC)
          << std::flush;
    }
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string_view> words(argv, argv + argc);
  const bool reports_coverage = std::erase(words, "--coverage") > 0;
  const auto count = parse(words.size() > 1 ? words[1] : "");
  const auto first = parse(words.size() > 2 ? words[2] : "1");
  if (!count || *count == 0 || !first || words.size() > 3) {
    std::cerr << "usage: soak [--coverage] COUNT [FIRST_SEED], both in plain digits, and COUNT at least 1\n";
    return 2;
  }
  if (!reports_coverage) {
    return soak(*count, *first);
  }
  const redlock::sim::ScriptCoverage coverage;
  const int status = soak(*count, *first);
  std::cout << "The rarest branches of the engine:\n" << redlock::sim::branches_reached_less_than(10);
  const std::string unreached = redlock::sim::branches_reached_less_than(1) + coverage.report();
  std::cout << (unreached.empty()
                    ? fmt::format("They reached all {} rare branches of the engine, and every line of the scripts.\n",
                                  redlock::core::rare_branches().size())
                    : "No seed reached these:\n" + unreached);
  return unreached.empty() ? status : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
