#include "output.hpp"

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

namespace redlock::cli {
namespace {

bool write(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

void say(std::string_view message) { write(stderr, "redlock: " + std::string(message) + "\n"); }

int fail(const Error& error) {
  say(error.message());
  switch (error.code()) {
    case Errc::busy:
      return status::busy;
    case Errc::lost:
      return status::lost;
    case Errc::invalid_argument:
      return status::usage;
    case Errc::misconfigured:
      return status::misconfigured;
    default:
      return status::no_quorum;
  }
}

int print(std::string_view text, int exit_status) { return try_print(text) ? exit_status : fail_to_print(); }

int print_report(std::string_view text, int exit_status) {
  return try_print(text) || errno == EPIPE ? exit_status : fail_to_print();
}

bool try_print(std::string_view text) { return write(stdout, text); }

int fail_to_print() {
  say("cannot write to standard output: " + std::generic_category().message(errno));
  return status::output_error;
}

int checked(int result, const char* call) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), call);
  }
  return result;
}

}  // namespace redlock::cli
