#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "output.hpp"
#include "redlock/options.hpp"

namespace redlock::cli {

using Millis = std::chrono::milliseconds;

enum class Action { run, acquire, renew, release, inspect, watch, list, top, doctor, schema, raise_fences };

/// How `run` and `acquire` take their lock.
struct LockArguments {
  Millis wait = forever;
  std::optional<Millis> outage_wait{};
  int busy_status = status::busy;
  bool quiet = false;
  std::optional<Millis> ttl{};  ///< For `renew` too.
  std::string payload{};
  bool shared = false;
  std::optional<int> permits{};
  int count = 1;
};

struct RunArguments {
  std::vector<std::string> command{};
  std::optional<Millis> kill_after{};
  std::optional<Millis> hold_at_least{};
  std::optional<Millis> max_hold{};
};

struct Arguments {
  Action action{};
  Options options{};
  std::string name{};  ///< For `list`, the prefix.
  std::optional<std::string> token{};
  std::optional<std::string> handle{};  ///< "-" stands for standard input.
  std::string_view schema{};            ///< The text that `schema` prints.
  std::int64_t fence = 0;               ///< For `raise-fences`.
  bool json = false;
  std::optional<Millis> wait_ready{};
  std::optional<Millis> wait_all{};
  LockArguments lock{};
  RunArguments run{};
};

/// Reads the environment, then the words after the program's name. If nothing is left to do, it has printed the help,
/// the version or the mistake, and returns the exit status.
tl::expected<Arguments, int> parse_arguments(std::vector<std::string> words);

}  // namespace redlock::cli
