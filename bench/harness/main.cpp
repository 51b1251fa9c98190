// Measures the contenders of one workload, and prints the figures of each slice. The driver does the statistics.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <span>
#include <stdexcept>

#include "adapters/adapter.hpp"
#include "harness/closed_loop.hpp"
#include "harness/holding.hpp"
#include "harness/node_cost.hpp"
#include "harness/open_loop.hpp"
#include "harness/rounds.hpp"

namespace redlock::bench {
namespace {

constexpr std::string_view help = R"(Usage: redlock_bench --list
       redlock_bench WORKLOAD CONTENDER,... [--rounds=N] [--slice-seconds=0.16] [--tail-seconds=5] [--hold-seconds=60]
                     [--servers=CONTENDER/ADDRESS,.../PID,...]...
It starts its own Redis servers. Other peers need --servers, with the leader first. A workload with a fault kills it.
)";

double positive(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool in_range = number > 0 && number < 1e9;
  if (error != std::errc{} || end != text.data() + text.size() || !in_range) {
    throw std::invalid_argument("'" + text + "' is not a positive number");
  }
  return number;
}

int whole(const std::string& text) {
  const double number = positive(text);
  if (number != std::floor(number)) {
    throw std::invalid_argument("'" + text + "' is not a whole number");
  }
  return static_cast<int>(number);
}

void read_servers(const std::string& value, Settings& settings) {
  const std::vector<std::string> parts = split_list(value, '/');
  if (parts.size() != 3) {
    throw std::invalid_argument("--servers takes CONTENDER/ADDRESS,.../PID,...");
  }
  GivenServers& given = settings.given[parts[0]];
  given.addresses = split_list(parts[1]);
  for (const std::string& pid : split_list(parts[2])) {
    given.processes.push_back(whole(pid));
  }
}

Settings read_settings(std::span<const std::string> arguments) {
  Settings settings;
  for (const std::string& argument : arguments) {
    const std::string flag = argument.substr(0, argument.find('='));
    const std::string value = argument.substr(std::min(argument.size(), flag.size() + 1));
    if (flag == "--rounds") {
      settings.rounds = whole(value);
    } else if (flag == "--slice-seconds") {
      settings.slice_seconds = positive(value);
    } else if (flag == "--tail-seconds") {
      settings.tail_seconds = positive(value);
    } else if (flag == "--hold-seconds") {
      settings.hold_seconds = positive(value);
    } else if (flag == "--servers") {
      read_servers(value, settings);
    } else {
      throw std::invalid_argument("there is no flag " + flag + ": see --help");
    }
  }
  return settings;
}

template <class Named>
Named find_named(const std::vector<Named>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  if (found == all.end()) {
    throw std::invalid_argument("there is no '" + name + "' here: see --list");
  }
  return *found;
}

void measure(const Workload& workload, const std::vector<Contender>& contenders, const Settings& settings, Log& log) {
  Entrants entrants;
  for (const Contender& contender : contenders) {
    log.attempt(contender.name, [&] {
      switch (workload.activity) {
        case Activity::closed_loop:
          entrants.emplace_back(contender.name, std::make_unique<ClosedLoop>(workload, contender, settings));
          break;
        case Activity::node_cost:
          entrants.emplace_back(contender.name, enter_node_cost(workload, contender, settings));
          break;
        case Activity::open_loop:
          log.record(contender.name, measure_open_loop(workload, contender, settings));
          break;
        case Activity::holding:
          log.record(contender.name, measure_holding(workload, contender, settings));
          break;
      }
    });
  }
  run_rounds(std::move(entrants), settings.rounds > 0 ? settings.rounds : workload.rounds, log);
}

int run(const std::vector<std::string>& arguments) {
  if (arguments == std::vector<std::string>{"--list"}) {
    for (const Workload& workload : catalogue()) {
      for (const Contender& contender : workload.contenders) {
        std::cout << workload.name << '/' << contender.name << '\n';
      }
    }
    return EXIT_SUCCESS;
  }
  if (arguments.size() < 2) {
    std::cout << help;
    return arguments == std::vector<std::string>{"--help"} ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  const Workload workload = find_named(catalogue(), arguments[0]);
  std::vector<Contender> contenders;
  for (const std::string& name : split_list(arguments[1])) {
    contenders.push_back(find_named(workload.contenders, name));
  }
  Log log(std::cout);
  measure(workload, contenders, read_settings(std::span(arguments).subspan(2)), log);
  return log.has_errors() ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) try {
  return redlock::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
