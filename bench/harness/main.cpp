// Every pair of a workload and a contender is one benchmark, named "workload/contender".

#include <benchmark/benchmark.h>

#include <charconv>
#include <cstdlib>
#include <iostream>
#include <span>
#include <stdexcept>

#include "adapters/adapter.hpp"
#include "harness/measure.hpp"

namespace redlock::bench {
namespace {

void print_help() {
  std::cout << "redlock_bench [--seconds=1.5] [--warmup_seconds=0.4] [--hold_seconds=60]\n"
               "              [--servers=ADDRESSES] [--pids=PIDS]\n"
               "It uses --servers, or else $REDLOCK_NODES, or else starts five. It also takes the flags of:\n";
  benchmark::PrintDefaultHelp();
}

double positive(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool in_range = number > 0 && number < 1e9;
  if (error != std::errc{} || end != text.data() + text.size() || !in_range) {
    throw std::invalid_argument("'" + text + "' is not a positive number");
  }
  return number;
}

Settings read_settings(std::span<char*> arguments) {
  Settings settings;
  if (const char* const nodes = std::getenv("REDLOCK_NODES")) {  // NOLINT(concurrency-mt-unsafe)
    settings.given.addresses = split_list(nodes);
  }
  for (const std::string argument : arguments) {
    const std::string flag = argument.substr(0, argument.find('='));
    const std::string value = argument.substr(std::min(argument.size(), flag.size() + 1));
    if (flag == "--seconds") {
      settings.seconds = positive(value);
    } else if (flag == "--warmup_seconds") {
      settings.warmup_seconds = positive(value);
    } else if (flag == "--hold_seconds") {
      settings.hold_seconds = positive(value);
    } else if (flag == "--servers") {
      settings.given.addresses = split_list(value);
    } else if (flag == "--pids") {
      for (const std::string& pid : split_list(value)) {
        settings.given.processes.push_back(static_cast<pid_t>(positive(pid)));
      }
    } else {
      throw std::invalid_argument("there is no flag " + flag + ": see --help");
    }
  }
  return settings;
}

bool report(benchmark::State& state, const Workload& workload, const Contender& contender,
            const Settings& settings) try {
  while (state.KeepRunning()) {
    const Figures figures = measure(workload, contender, settings);
    state.counters.insert(figures.begin(), figures.end());
    state.SetIterationTime(figures.at("seconds"));
  }
  return true;
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
  return false;
}

int run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, print_help);
  const Settings settings = read_settings({argv + 1, argv + argc});
  bool failed = false;
  for (const Workload& workload : catalogue()) {
    for (const Contender& contender : workload.contenders) {
      const auto body = [&, workload, contender](benchmark::State& state) {
        failed |= !report(state, workload, contender, settings);
      };
      benchmark::RegisterBenchmark((workload.name + "/" + contender.name).c_str(), body)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kSecond);
    }
  }
  return benchmark::RunSpecifiedBenchmarks() == 0 || failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) try { return redlock::bench::run(argc, argv); } catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
