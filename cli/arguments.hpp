#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "output.hpp"
#include "redlock/options.hpp"

namespace redlock::cli {

using Millis = std::chrono::milliseconds;

enum class Action { run, inspect, list, doctor, release };

struct RunArguments {
  std::vector<std::string> command{};
  Millis wait = forever;
  int busy_status = status::busy;
  std::optional<Millis> ttl{};
  std::optional<Millis> kill_after{};
  std::optional<Millis> hold_at_least{};
  bool shared = false;
  std::optional<int> permits{};
};

struct Arguments {
  Action action{};
  Options options{};
  std::string name{};  ///< For `list`, the prefix.
  std::string token{};
  bool json = false;
  std::optional<Millis> wait_ready{};
  std::optional<Millis> wait_all{};
  RunArguments run{};
};

/// Reads the environment, then the words after the program's name. If nothing is left to do, it has printed the help,
/// the version or the mistake, and returns the exit status.
tl::expected<Arguments, int> parse_arguments(std::vector<std::string> words);

}  // namespace redlock::cli
