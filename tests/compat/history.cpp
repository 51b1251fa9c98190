#include "history.hpp"

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <utility>

namespace redlock::compat {
namespace {

struct Holding {
  std::string kind{};
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t fence = 0;
  bool is_old = false;
};

using HoldingsByName = std::map<std::string, std::vector<Holding>>;

void read_lines(const std::string& text, bool is_old, HoldingsByName& holdings, History& history) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string verb;
    std::string name;
    Holding holding{.is_old = is_old};
    if (words >> verb >> holding.kind >> name >> holding.start >> holding.end >> holding.fence && verb == "held") {
      ++history.grants[holding.kind];
      holdings[name].push_back(holding);
    } else if (line != "renewed") {
      history.troubles.push_back(line + (is_old ? " (old)" : " (today)"));
    }
  }
}

bool has_room(const std::vector<Holding>& holders, const Holding& next) {
  if (next.kind == "shared") {
    return std::ranges::all_of(holders, [](const Holding& holder) { return holder.kind == "shared"; });
  }
  return holders.size() < (next.kind == "permit" ? 2 : 1);
}

void judge_name(std::vector<Holding>& holdings, History& history) {
  std::ranges::sort(holdings, {}, &Holding::start);
  std::vector<Holding> holders;
  std::int64_t last_fence = 0;
  std::int64_t last_end = holdings.front().start;
  bool last_was_old = holdings.front().is_old;
  for (const Holding& next : holdings) {
    std::erase_if(holders, [&](const Holding& holder) { return holder.end <= next.start; });
    history.overlaps += has_room(holders, next) ? 0 : 1;
    history.fences_out_of_order += next.fence != 0 && next.fence <= std::exchange(last_fence, next.fence) ? 1 : 0;
    history.handovers += std::exchange(last_was_old, next.is_old) == next.is_old ? 0 : 1;
    history.longest_vacancy = std::max(history.longest_vacancy, std::chrono::microseconds(next.start - last_end));
    last_end = std::max(last_end, next.end);
    holders.push_back(next);
  }
}

}  // namespace

std::ptrdiff_t History::count(const std::string& text) const {
  return std::ranges::count_if(troubles, [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

History history_of(const std::string& old_lines, const std::string& todays_lines) {
  History history;
  HoldingsByName holdings;
  read_lines(old_lines, true, holdings, history);
  read_lines(todays_lines, false, holdings, history);
  for (auto& [name, of_name] : holdings) {
    judge_name(of_name, history);
  }
  return history;
}

std::ostream& operator<<(std::ostream& out, const History& history) {
  out << "grants:";
  for (const auto& [kind, count] : history.grants) {
    out << ' ' << count << ' ' << kind << ',';
  }
  out << ' ' << history.handovers << " from the other release; " << history.overlaps << " overlaps, "
      << history.fences_out_of_order << " fences out of order, longest vacancy "
      << history.longest_vacancy / std::chrono::milliseconds(1) << " ms, " << history.troubles.size() << " troubles";
  for (std::size_t at = 0; at < history.troubles.size() && at < 5; ++at) {
    out << "\n  " << history.troubles[at];
  }
  return out;
}

}  // namespace redlock::compat
