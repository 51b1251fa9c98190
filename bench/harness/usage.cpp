#include "harness/usage.hpp"

#include <unistd.h>

#include <ctime>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>

namespace redlock::bench {
namespace {

// The field of /proc/PID/stat, counted from the one after the program's name.
constexpr std::size_t rss_field = 21;

void add(pid_t process, Usage& usage) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), line);
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  clockid_t clock{};
  timespec time{};
  if (fields.size() <= rss_field || clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    return;
  }
  usage.cpu_seconds += static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
  usage.resident_bytes += std::stod(fields[rss_field]) * getpagesize();
}

}  // namespace

Usage usage_of(const std::vector<pid_t>& processes) {
  Usage usage;
  for (std::vector<pid_t> left = processes; !left.empty();) {
    const pid_t process = left.back();
    left.pop_back();
    add(process, usage);
    std::ifstream children("/proc/" + std::to_string(process) + "/task/" + std::to_string(process) + "/children");
    left.insert(left.end(), std::istream_iterator<pid_t>(children), {});
  }
  return usage;
}

}  // namespace redlock::bench
