// The errors that say what keeps a caller from a lock.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "calls/answers.hpp"
#include "calls/explain.hpp"
#include "engine/context.hpp"
#include "locks/refusal.hpp"

namespace redlock::core {
namespace {

// Empty unless records are all that stood in the way.
std::string describe_records(const Context& context, const Round& round) {
  if (!is_blocked_by_records(round, context.config.quorum())) {
    return "";
  }
  for (const auto& [node, reply] : round.details) {
    if (round.said(Verdict::recorded).has(node) && !reply.records().empty() && reply.number >= 0) {
      return fmt::format(
          " Only a record blocks it, for up to {} unless it is renewed: that of the lease {}. Its key is gone, but its "
          "holder may still be working, and only watching it for that long can tell. If it is dead, release its token.",
          in_seconds(time_until_vacant(round, context.config.quorum()).value_or(Millis(reply.number))),
          quoted(reply.records().front().token));
    }
  }
  return "";
}

// The names that a refusing voter has marked with this letter.
std::vector<std::string> names_marked(const Round& round, char letter) {
  std::vector<std::string> marked;
  const Names& names = round.command.bid->names;
  for (std::size_t at = 0; const std::string& name : names) {
    if (std::ranges::any_of(round.details, [&](const std::pair<Node, Reply>& detail) {
          const std::string& letters = detail.second.text;
          return round.refused().has(detail.first) && letters.size() == names.size() && letters[at] == letter;
        })) {
      marked.push_back(quoted(name));
    }
    ++at;
  }
  return marked;
}

// What is busy, with its verb. Of several names, these are the held ones, or else those that earlier callers are due.
std::string subject_of(const Round& round) {
  constexpr std::size_t most_shown = 10;
  const Names& names = round.command.bid->names;
  std::vector<std::string> busy = names_marked(round, 'h');
  if (busy.empty()) {
    busy = names_marked(round, 'q');
  }
  if (busy.empty()) {
    return quoted(names.front()) + (names.size() == 1 ? " is" : " or a name locked with it is");
  }
  const std::string more = busy.size() > most_shown ? fmt::format(" and {} more", busy.size() - most_shown) : "";
  busy.resize(std::min(busy.size(), most_shown));
  return fmt::format("{}{} {}", fmt::join(busy, ", "), more, busy.size() == 1 ? "is" : "are");
}

}  // namespace

Error busy(const Context& context, const Round& round) {
  return {Errc::busy,
          fmt::format("{} busy: {} of {} nodes granted {}, and it takes {}.{} Try again later, or wait longer.",
                      subject_of(round), round.said(Verdict::yes).size(), context.config.nodes.size(),
                      round.command.bid->key_count() == 1 ? "it" : "all that was asked for", context.config.quorum(),
                      describe_records(context, round)),
          node_answers(context, &round), time_until_vacant(round, context.config.quorum())};
}

Error busy_with_data(const Error& refusal, const Round& round) {
  return {Errc::busy,
          subject_of(round) +
              " busy: its key never expires, so it is probably data, and waiting will not help. "
              "Lock another name, or set a key_prefix.",
          refusal.nodes()};
}

Error busy_when_last_tried(std::string_view name) {
  return {Errc::busy, quoted(name) +
                          " is busy: it was taken when it was last tried, and the client had no room for another try "
                          "in time. Try again later, or wait longer."};
}

}  // namespace redlock::core
