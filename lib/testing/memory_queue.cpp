// notices.lua, tickets.lua and queue.lua, on a memory node.

#include <algorithm>
#include <iterator>

#include "core/text.hpp"
#include "testing/memory_script.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {
namespace {

constexpr std::size_t max_watchers = 1000;
constexpr std::int64_t ticket_life = 3000;
constexpr std::int64_t life_after_notice = 100;
constexpr std::int64_t life_until_poll = 1100;

core::NodeTime arrival_of(std::string_view ticket) { return core::take_number(ticket, ':'); }

bool is_reader(std::string_view ticket) { return ticket.size() > 17 && ticket[17] == 'r'; }

core::NodeTime reservation_of(std::string_view ticket) {
  return MemoryScript::count_of(ticket) > 1 ? arrival_of(ticket) : 0;
}

}  // namespace

std::int64_t MemoryScript::count_of(std::string_view ticket) {
  core::take_field(ticket, '*');
  return core::number_in(ticket).value_or(1);
}

// Returns whether the ticket's client has heard.
bool MemoryScript::notify(const std::string& ticket) {
  std::string channel = side_key("wake:", std::string_view(ticket).substr(19, 16));
  const bool is_heard = node_.may_publish_ && node_.channels_.contains(channel);
  if (is_heard) {
    result_.notices.push_back({std::move(channel), ticket});
  }
  return is_heard;
}

void MemoryScript::add_watcher(const std::string& key, const std::string& ticket) {
  const std::string watchers = side_key("watchers:", key);
  drop_expired(watchers);
  if (data_.members(watchers).size() < max_watchers) {
    data_.zadd(watchers, data_.time() + watch_life, ticket);
    data_.pexpire(watchers, watch_life);
    data_.set(side_key("watched"), "1", watch_life);
  }
}

void MemoryScript::tell_watchers(const std::string& key) {
  const std::string watchers = side_key("watchers:", key);
  for (const auto& [lapse, ticket] : data_.members(watchers)) {
    notify(ticket);
  }
  data_.del(watchers);
}

std::string MemoryScript::queue_of(std::string_view key) { return side_key("queue:", key); }
std::string MemoryScript::life_of(std::string_view ticket) {
  return side_key(count_of(ticket) > 1 ? "ticket:*" : "ticket:", ticket);
}

void MemoryScript::enqueue(const std::string& queue, const std::string& ticket) {
  data_.zadd(queue, arrival_of(ticket), ticket);
  data_.pexpire(queue, ticket_life);
  data_.set(life_of(ticket), batch_.listening ? "1" : "0", ticket_life);
}

bool MemoryScript::dequeue(const std::string& queue, const std::string& ticket) {
  if (ticket.empty() || !data_.zrem(queue, ticket)) {
    return false;
  }
  data_.del(life_of(ticket));
  return true;
}

std::int64_t MemoryScript::cut_life(const std::string& ticket, std::int64_t longest) {
  const std::string life = life_of(ticket);
  const std::int64_t left = std::min(data_.pttl(life), longest);
  if (left == longest) {
    data_.pexpire(life, longest);
  }
  return left;
}

std::string MemoryScript::ticket_at(const std::string& queue, std::ptrdiff_t rank) {
  while (rank < std::ssize(data_.members(queue))) {
    std::string ticket = std::next(data_.members(queue).begin(), rank)->second;
    if (data_.exists(life_of(ticket))) {
      return ticket;
    }
    data_.zrem(queue, ticket);
  }
  return {};
}

std::string MemoryScript::blocker(const std::string& queue, const std::string& mine, bool reading,
                                  std::ptrdiff_t places) {
  for (std::ptrdiff_t rank = 0;; ++rank) {
    std::string ticket = ticket_at(queue, rank);
    if (ticket.empty() || (!mine.empty() && ticket >= mine)) {
      return {};
    }
    if (!(reading && is_reader(ticket))) {
      places -= count_of(ticket);
      if (places <= 0) {
        return ticket;
      }
    }
  }
}

void MemoryScript::wake(const std::string& queue, bool only_readers) {
  for (std::ptrdiff_t rank = 0;;) {
    const std::string ticket = ticket_at(queue, rank);
    if (ticket.empty() || (only_readers && !is_reader(ticket))) {
      return;
    }
    const bool should_hear = node_.may_publish_ && holds(life_of(ticket), "1");
    if (!notify(ticket) && should_hear) {
      dequeue(queue, ticket);
      continue;
    }
    cut_life(ticket, should_hear ? life_after_notice : life_until_poll);
    if (!is_reader(ticket)) {
      return;
    }
    only_readers = true;
    ++rank;
  }
}

void MemoryScript::wake_if_open(const std::string& queue, const std::string& key) {
  if (const bool shared = holds(key, readers_marker); shared || !data_.exists(key)) {
    wake(queue, shared);
  }
}

std::string MemoryScript::blocker_of_open(const std::string& queue, const Command& command, std::ptrdiff_t places,
                                          std::ptrdiff_t vacant) {
  const core::Bid& bid = *command.bid;
  const bool reading = bid.kind == core::Kind::shared;
  std::string ahead = blocker(queue, *bid.ticket, reading, places);
  if (!ahead.empty() && count_of(ahead) <= vacant) {
    wake(queue, false);
    ahead = blocker(queue, *bid.ticket, reading, places);
  }
  return reservation_of(ahead) == 0 || reservation_of(ahead) > command.passes ? ahead : "";
}

core::Reply MemoryScript::behind(const std::string& ticket) {
  return {
      .verdict = Verdict::queued, .number = cut_life(ticket, life_until_poll), .reservation = reservation_of(ticket)};
}

}  // namespace redlock::testing
