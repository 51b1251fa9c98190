#pragma once

// The bytes that the library sends for uncontended locks, written with as little work as possible.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "adapters/cycle.hpp"

namespace redlock::bench {

/// The id under which the nodes count the floor's health checks.
inline constexpr std::string_view floor_id = "0123456789abcdef";

std::string bulk(std::string_view word);

struct FloorCaller {
  FloorCaller(const std::string& name, std::string first_token);

  std::string key;  ///< This and the record's key are in wire format.
  std::string record_key;
  std::string listed_key;  ///< As the list of a batch has it.
  std::string token;
  Cycle cycle;
  bool holding = false;
};

struct FloorCommands {
  using Callers = std::span<FloorCaller* const>;

  bool has_records = false;
  bool is_fenced = false;
  std::string release_sha1{};
  std::string out{};

  std::uint64_t batch_id = std::uint64_t{1} << 60;  ///< That of the next. It always has 16 digits.

  /// Each adds one batch, and returns how many lines its answer has. The time is in microseconds since 1970.
  std::size_t acquire(Callers callers, std::int64_t time);
  std::size_t release(Callers callers);

 private:
  std::string add_to_index(Callers callers, std::int64_t due);
  void begin_script(std::string_view sha1, Callers callers, std::size_t more_words, std::string_view waiter);
};

}  // namespace redlock::bench
