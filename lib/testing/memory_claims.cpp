// The claim script, on a memory node.

#include <algorithm>
#include <array>

#include "testing/memory_script.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {
namespace {

using core::Bid;
using core::Kind;
using core::NodeTime;
using core::Reply;
using core::Verdict;

constexpr std::size_t max_floors = 32768;
constexpr std::size_t trim_step = 256;
constexpr std::size_t max_reported = 100;

Reply join(const Reply& refusal, const Reply& other) {
  const auto weight = [](Verdict verdict) {
    constexpr std::array order{Verdict::recorded, Verdict::queued, Verdict::no, Verdict::data};
    return std::ranges::find(order, verdict) - order.begin();
  };
  const Verdict verdict = std::ranges::max(refusal.verdict, other.verdict, {}, weight);
  const auto [earliest, latest] = std::minmax(refusal.reservation, other.reservation);
  return {.verdict = verdict,
          .number = verdict == Verdict::data ? -1 : std::max(refusal.number, other.number),
          .reservation = earliest > 0 ? latest : 0};
}

}  // namespace

NodeTime MemoryScript::floor_of(const std::string& key) {
  const std::string floors = side_key("floors");
  return data_.zscore(floors, key).value_or(data_.zscore(floors, "").value_or(0));
}

void MemoryScript::trim_floors() {
  const std::string floors = side_key("floors");
  if (data_.members(floors).size() <= max_floors) {
    return;
  }
  NodeTime highest = 0;
  while (data_.members(floors).size() >= max_floors - trim_step) {
    const Keyspace::Member& lowest = *data_.members(floors).begin();
    highest = lowest.first;
    data_.zrem(floors, lowest.second);
  }
  data_.zadd(floors, highest, "");
}

void MemoryScript::grant(const Command& command) {
  const Bid& bid = *command.bid;
  for (const std::string& key : keys_of(bid)) {
    keep_key(key, command);
    if (uses_records_ && (bid.kind != Kind::shared || !records_.find(key, bid.token))) {
      records_.write(key, command);
    }
  }
  keep_payload(command);
}

MemoryScript::Obstacle MemoryScript::obstacle(const std::string& key, const Command& command) {
  const bool reading = command.bid->kind == Kind::shared;
  const bool vacant = !data_.exists(key);
  const bool taken = !vacant && !(reading && holds(key, readers_marker));
  const Records records = uses_records_ ? records_.against(key, reading, max_reported) : Records();
  if (taken) {
    const std::int64_t left = data_.pttl(key);
    const bool is_first = blocker(queue_of(key), *command.bid->ticket, reading, 1).empty();
    const Verdict verdict = is_first ? Verdict::no : Verdict::queued;
    return {Reply{.verdict = left == -1 ? Verdict::data : verdict, .number = left}, 'h', records};
  }
  if (!records.empty()) {
    return {Reply{.verdict = Verdict::recorded}, 'h', records};
  }
  const std::string ahead = blocker_of_open(queue_of(key), command, 1, vacant ? 1 : 0);
  return ahead.empty() ? Obstacle{} : Obstacle{behind(ahead), 'q'};
}

std::optional<Reply> MemoryScript::refusal_of(const Command& command) {
  std::optional<Reply> refusal;
  std::string letters;
  Records records;
  for (const std::string& key : command.bid->names) {
    const auto [its, letter, found] = obstacle(key, command);
    if (its) {
      refusal = refusal ? join(*refusal, *its) : its;
    }
    letters += letter;
    records.insert(records.end(), found.begin(), found.end());
  }
  if (refusal) {
    records.resize(std::min(records.size(), max_reported));
    refusal->text = letters.size() > 1 ? letters : "";
    refusal->report = MemoryRecords::report(records);
  }
  return refusal;
}

Reply MemoryScript::claim_keys(const Command& command) {
  const Bid& bid = *command.bid;
  if (std::optional<Reply> refusal = refusal_of(command)) {
    for (const std::string& key : bid.ticket.empty() ? core::Names() : bid.names) {
      enqueue(queue_of(key), *bid.ticket);
    }
    return std::move(*refusal);
  }
  if (command.fence != 0) {
    NodeTime floor = 0;
    for (const std::string& key : bid.names) {
      floor = std::max(floor, floor_of(key));
    }
    if (command.fence <= floor) {
      return {.verdict = Verdict::low_fence, .number = floor};
    }
  }
  grant(command);
  for (const std::string& key : bid.names) {
    if (command.fence != 0) {
      data_.zadd(side_key("floors"), command.fence, key);
    }
    dequeue(queue_of(key), *bid.ticket);
    tell_watchers(key);
  }
  return {.verdict = Verdict::yes};
}

MemoryScript::Permits MemoryScript::survey_permits(const std::string& pool, int count) {
  Permits permits;
  Records& records = permits.records;
  for (int number = 0; number < count; ++number) {
    const std::string key = pool + std::to_string(number);
    const bool taken = data_.exists(key);
    const Records found = uses_records_ ? records_.against(key, false, 1) : Records();
    records.insert(taken ? records.end() : records.begin() + permits.keyless, found.begin(), found.end());
    permits.keyless += taken ? 0 : std::ssize(found);
    permits.vacancies += taken || !found.empty() ? '0' : '1';
  }
  records.resize(std::min(records.size(), max_reported));
  return permits;
}

Reply MemoryScript::claim_permits(const Command& command) {
  const Bid& bid = *command.bid;
  const std::string pool = pool_of(bid);
  const auto [vacancies, records, keyless] = survey_permits(pool, bid.permits);
  const std::ptrdiff_t vacant = std::ranges::count(vacancies, '1');
  const std::ptrdiff_t spare = vacant - std::ssize(*bid.places);
  const std::string queue = queue_of(pool);
  const std::string ahead = blocker_of_open(queue, command, spare + 1, vacant);
  bool are_vacant = true;
  std::int64_t left = -1;
  for (const int place : *bid.places) {
    are_vacant = are_vacant && vacancies.at(static_cast<std::size_t>(place)) == '1';
    left = std::max(left, data_.pttl(pool + std::to_string(place)));
  }
  if (are_vacant && ahead.empty()) {
    grant(command);
    tell_watchers(pool);
    dequeue(queue, *bid.ticket);
    if (spare > 0 && !command.has_successor) {
      wake(queue, false);
    }
    return {.verdict = Verdict::yes, .text = vacancies};
  }
  if (!bid.ticket.empty()) {
    enqueue(queue, *bid.ticket);
  }
  Reply refusal{.verdict = Verdict::no, .number = left, .text = vacancies};
  const bool recorded_only = keyless > 0 && spare + keyless >= 0;
  if (!ahead.empty() && (!recorded_only || spare >= 0)) {
    refusal = spare >= 0 ? behind(ahead) : Reply{.verdict = Verdict::queued};
  } else if (recorded_only) {
    refusal = {.verdict = Verdict::recorded, .text = vacancies};
  }
  refusal.report = MemoryRecords::report(records);
  return refusal;
}

}  // namespace redlock::testing
