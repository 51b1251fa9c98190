#include <fcntl.h>
#include <unistd.h>

#include <exception>

#include "admin.hpp"
#include "arguments.hpp"
#include "handles.hpp"
#include "run.hpp"
#include "variables.hpp"

namespace {

// If a standard stream is closed, a socket could get its descriptor, and messages would then be written to a node.
void occupy_closed_streams() {
  int fd = 0;
  do {
    fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
  } while (fd >= 0 && fd <= STDERR_FILENO);
  close(fd);
}

int perform(const redlock::cli::Arguments& arguments) {
  using namespace redlock::cli;
  switch (arguments.action) {
    case Action::run:
      return run(arguments);
    case Action::acquire:
      return acquire_handle(arguments);
    case Action::schema:
      return print(arguments.schema);
    default:
      return perform_admin_action(arguments);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace redlock::cli;
  try {
    occupy_closed_streams();
    const auto arguments = parse_arguments({argv + 1, argv + argc});
    // A misspelt variable may explain a mistake in the arguments. `doctor` lists these warnings among its findings
    // instead.
    if (arguments ? arguments->action != Action::doctor : arguments.error() != 0) {
      for (const std::string& warning : variable_warnings()) {
        say("warning: " + warning + ".");
      }
    }
    if (!arguments) {
      return arguments.error();
    }
    return perform(*arguments);
  } catch (const std::exception& error) {
    say(error.what());
    return status::system_error;
  }
}
