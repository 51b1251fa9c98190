#include "top.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <thread>

#include "json.hpp"
#include "redlock/inspect.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

// Draws over the last picture, which does not flicker as clearing the screen would. It changes no mode of the terminal,
// so nothing has to be restored when a signal ends the process.
std::string picture_of(std::string_view text) {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  const std::size_t columns = size.ws_col > 0 ? size.ws_col : 80;
  std::string picture = "\x1b[H";
  for (int rows = size.ws_row > 0 ? size.ws_row : 24; rows > 1 && !text.empty(); --rows) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    picture += cut_to(line, columns - 1) + "\x1b[K\n";
  }
  return picture + "\x1b[J";
}

}  // namespace

int top(const Client& client, const Arguments& arguments) {
  const bool is_live = !arguments.json && isatty(STDOUT_FILENO) == 1;
  for (;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
    const Result<std::vector<Contention>> names = most_contended(client);
    const Stats stats = client.stats();
    if (!is_live) {
      return names ? print_report(arguments.json ? top_json(*names, stats) : top_text(*names, stats))
                   : fail(names.error());
    }
    // An outage is when an operator most wants to keep looking, so it does not end the command.
    if (!try_print(picture_of(names ? top_text(*names, stats) : nodes_text(stats) + "\nToo few nodes answer.\n"))) {
      return fail_to_print();
    }
  }
}

}  // namespace redlock::cli
