#pragma once

// Exit statuses, and messages on standard error.

#include <string_view>

#include "redlock/error.hpp"

namespace redlock::cli {

/// The exit statuses follow sysexits.h and the conventions of the shell.
namespace status {
inline constexpr int usage = 64;
inline constexpr int no_quorum = 69;
inline constexpr int system_error = 71;
inline constexpr int output_error = 74;
inline constexpr int busy = 75;
inline constexpr int lost = 76;
inline constexpr int misconfigured = 78;
inline constexpr int cannot_execute = 126;
inline constexpr int not_found = 127;

constexpr int killed_by(int signal) { return 128 + signal; }
}  // namespace status

void say(std::string_view message);

/// Says what went wrong, and returns the exit status for it.
int fail(const Error& error);

/// Writes to standard output. Returns `exit_status`, unless the write fails.
int print(std::string_view text, int exit_status = 0);

/// The same for a report. A reader that has seen enough, as `head` has, is no failure. SIGPIPE must be ignored.
int print_report(std::string_view text, int exit_status = 0);

/// The two halves of `print`. After a failed write, `errno` has the cause, which `fail_to_print` says.
bool try_print(std::string_view text);
int fail_to_print();

/// Returns the result of a system call, or throws `std::system_error` if it is negative.
int checked(int result, const char* call);

}  // namespace redlock::cli
