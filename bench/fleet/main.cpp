// Usage: bench_fleet [PART [NODES]]. See scripts/bench.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "fleet/fleet.hpp"

int main(int argc, char** argv) try {
  using namespace redlock::bench;
  constexpr auto parts =
      std::to_array<std::pair<std::string_view, void (*)(std::size_t)>>({{"waiters", measure_waiters},
                                                                         {"watchers", measure_watchers},
                                                                         {"overload", measure_overload},
                                                                         {"scripts", measure_scripts},
                                                                         {"partitions", measure_partitions}});
  const std::span words(argv, static_cast<std::size_t>(argc));
  const std::string_view wanted = words.size() > 1 ? words[1] : "all";
  const std::size_t nodes = words.size() > 2 ? std::stoul(words[2]) : 3;
  if (wanted != "all" && std::ranges::none_of(parts, [&](const auto& part) { return part.first == wanted; })) {
    throw std::runtime_error("there is no such part. Choose all, waiters, watchers, overload, scripts or partitions.");
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto& [name, measure] : parts) {
    if (wanted == "all" || wanted == name) {
      measure(nodes);
      fmt::print("\n");
    }
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
