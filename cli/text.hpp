#pragma once

// Reports for people.

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "redlock/inspect.hpp"

namespace redlock::cli {

/// Returns a plain word unchanged. Other text is quoted, with escapes for whatever a terminal would act on or hide.
std::string escaped(std::string_view text);

/// The start of a line that takes at most this many columns of a terminal.
std::string cut_to(std::string_view line, std::size_t columns);

std::string duration_text(std::chrono::milliseconds span);

/// RFC 3339, in UTC.
std::string time_text(std::chrono::system_clock::time_point time);

const char* name_of(Holder::Kind kind);
const char* name_of(Finding::Severity severity);

/// One phrase, such as "held by web-1 (pid 7) since ...".
std::string summary_text(const LockReport& report);

/// The words that follow a holder's name, with the space before them.
std::string since_and_payload_text(const Holder& holder);

/// Like `summary_text`, for a holder that has this many others beside it.
std::string held_text(const Holder& holder, std::size_t others);

/// One line, which says how many nodes vote and what is wrong with the others.
std::string nodes_text(const Stats& stats);

std::string top_text(const std::vector<Contention>& names, const Stats& stats);

/// One line of `watch`, which names every holder.
std::string change_text(const LockReport& report, std::chrono::system_clock::time_point time);

std::string to_text(const LockReport& report);
std::string to_text(const std::vector<LockReport>& reports);
std::string to_text(const Diagnosis& diagnosis);

}  // namespace redlock::cli
