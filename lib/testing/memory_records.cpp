#include "testing/memory_records.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <iterator>

#include "core/text.hpp"
#include "testing/side_keys.hpp"

namespace redlock::testing {
namespace {

using core::Millis;
using Stored = MemoryRecords::Stored;

constexpr std::string_view index_key = "__redlock__:records";
constexpr std::size_t page_size = 500;
constexpr std::size_t few = 8;
constexpr std::string_view resting_key = "__redlock__:resting";
constexpr std::int64_t rest_time = 80;

std::string format_record(const std::string& token, std::uint64_t version, Millis span) {
  return fmt::format(FMT_COMPILE("{} {} {} 0"), token, version, span.count());
}

std::string text_of(const core::Command& command) {
  return format_record(command.bid->token, command.promise.version, command.promise.span);
}

std::string index_entry(const std::string& key, const std::string& token, bool reading) {
  return reading ? side_key("reader ", token + " " + key) : key;
}

}  // namespace

std::string MemoryRecords::place_of(std::string_view key) { return side_key("record:", key); }

Stored MemoryRecords::parse(const std::string& key, const std::string& text, bool reading) {
  Stored record{{.key = key, .token = "?", .span = std::chrono::days(1), .is_reader = reading}, text};
  std::string_view rest = text;
  const std::string_view token = core::take_field(rest, ' ');
  const std::int64_t version = core::take_number(rest, ' ');
  const std::int64_t span = core::take_number(rest, ' ');
  const std::int64_t deadline = core::take_number(rest, ' ');
  if (!token.empty() && version >= 0 && span >= 0 && deadline >= 0) {
    record.token = token;
    record.version = static_cast<std::uint64_t>(version);
    record.span = Millis(span);
    record.start = rest.empty() ? text : text.substr(0, text.size() - rest.size() - 1);
    record.watched = Millis(std::max<std::int64_t>(core::take_number(rest, ' '), 0));
  }
  const std::string* const value = data_.get(key);
  record.has_key = value != nullptr && *value == (reading ? readers_marker : record.token) &&
                   (!reading || data_.zscore(side_key("readers:", key), record.token).value_or(-1) >= data_.time());
  return record;
}

std::optional<Stored> MemoryRecords::sole(const std::string& key) {
  const std::string* const text = data_.get(place_of(key));
  return text ? std::optional(parse(key, *text, false)) : std::nullopt;
}

std::optional<Stored> MemoryRecords::find(const std::string& key, const std::string& token) {
  if (std::optional<Stored> record = sole(key)) {
    return record->token == token ? record : std::nullopt;
  }
  const std::set<Keyspace::Member>& readers = data_.members(place_of(key));
  const auto found = readers.lower_bound({0, token + " "});
  return found != readers.end() && found->second.starts_with(token + " ")
             ? std::optional(parse(key, found->second, true))
             : std::nullopt;
}

std::vector<Stored> MemoryRecords::against(const std::string& key, bool reading, std::size_t limit) {
  std::vector<Stored> records;
  if (std::optional<Stored> record = sole(key)) {
    records.push_back(std::move(*record));
  } else if (!reading) {
    for (const auto& [score, text] : data_.members(place_of(key))) {
      if (records.size() < limit) {
        records.push_back(parse(key, text, true));
      }
    }
  }
  return records;
}

void MemoryRecords::drop(const Stored& record) {
  record.is_reader ? data_.zrem(place_of(record.key), record.text) : data_.del(place_of(record.key));
  data_.zrem(index_key, index_entry(record.key, record.token, record.is_reader));
}

void MemoryRecords::put(const std::string& key, bool reading, const std::string& text,
                        const std::optional<Stored>& old) {
  if (!reading) {
    data_.set(place_of(key), text);
    return;
  }
  if (old) {
    data_.zrem(place_of(key), old->text);
  }
  data_.zadd(place_of(key), 0, text);
}

void MemoryRecords::write(const std::string& key, const core::Command& command, const std::optional<Stored>& old) {
  const bool reading = command.bid->kind == core::Kind::shared;
  put(key, reading, text_of(command), old);
  data_.zadd(index_key, command.promise.due, index_entry(key, command.bid->token, reading));
}

void MemoryRecords::replace(const std::string& key, const core::Command& command) {
  const auto& from = std::get<core::Swap>(*command.arguments);
  const std::string& token = command.bid->token;
  const std::optional<Stored> old = find(key, from.token);
  if (old) {
    drop(*old);
  }
  if (find(key, token)) {
    return;
  }
  const bool reading = command.bid->kind == core::Kind::shared;
  put(key, reading,
      old && !from.may_restore ? format_record(token, old->version + 1, std::max(old->span, command.promise.span))
                               : text_of(command),
      {});
  data_.zadd(index_key, command.promise.due, index_entry(key, token, reading));
}

void MemoryRecords::index_if_new(const std::string& key, const core::Command& command) {
  if (!data_.zscore(index_key, key)) {
    data_.zadd(index_key, command.promise.due, key);
  }
}

bool MemoryRecords::write_if_vacant(const std::string& key, const core::Command& command) {
  const bool vacant = !data_.exists(place_of(key));
  if (vacant) {
    put(key, false, text_of(command), {});
  }
  return vacant;
}

void MemoryRecords::release(const std::string& key, const std::string& token) {
  if (const std::optional<Stored> record = find(key, token)) {
    drop(*record);
  }
  if (data_.get(place_of(key)) == nullptr) {
    data_.zrem(index_key, key);
  }
}

std::optional<Stored> MemoryRecords::listed_as(const std::string& entry) {
  const std::string reader_prefix = side_key("reader ");
  if (!entry.starts_with(reader_prefix)) {
    return sole(entry);
  }
  std::string_view key = std::string_view(entry).substr(reader_prefix.size());
  const std::string token(core::take_field(key, ' '));
  return find(std::string(key), token);
}

std::int64_t MemoryRecords::time_until_overdue(const Stored& record) {
  if (!record.has_key) {
    return 0;
  }
  const std::int64_t left =
      record.is_reader ? data_.zscore(side_key("readers:", record.key), record.token).value_or(0) - data_.time()
                       : data_.pttl(record.key);
  return left - (record.span.count() * 65 / 100);
}

core::Swept MemoryRecords::sweep(const core::Sweep& asked) {
  const core::WallTime now = batch_.rules.now;
  const std::int64_t longest = asked.longest_span.count();
  std::vector<std::string> entries;
  if (const std::int64_t rest_left = data_.pttl(resting_key); rest_left <= 0 || rest_left > rest_time) {
    for (const auto& [due, entry] : data_.members(index_key)) {
      if (entries.size() < page_size && (due <= now || due > now + (2 * longest))) {
        entries.push_back(entry);
      }
    }
  }
  if (entries.size() > few) {
    data_.set(resting_key, "1", rest_time);
  }
  core::Swept swept;
  std::size_t healthy = 0;
  for (const std::string& entry : entries) {
    const std::optional<Stored> record = listed_as(entry);
    if (!record) {
      data_.zrem(index_key, entry);
      continue;
    }
    std::int64_t delay = time_until_overdue(*record);
    if (delay > 0) {
      ++healthy;
    } else {
      swept.overdue.push_back(*record);
      delay = (std::max(record->span - record->watched, Millis::zero()) + (record->span / 10)).count();
    }
    if (entries.size() > few) {
      data_.zadd(index_key, now + std::min(delay, longest), entry);
    }
  }
  for (const std::string& name : asked.names) {
    if (swept.asked_for.size() < page_size) {
      std::ranges::copy(against(name, false, 100), std::back_inserter(swept.asked_for));
    }
  }
  swept.has_more = entries.size() == page_size && healthy < page_size / 2;
  return swept;
}

void MemoryRecords::revise(const std::vector<core::Revision>& revisions) {
  std::vector<std::string> due_now;
  for (const auto& [key, token, version, watched] : revisions) {
    const std::optional<Stored> record = find(key, token);
    if (record && !watched && record->version <= version) {
      drop(*record);
    } else if (record && watched && !record->start.empty() && record->version == version) {
      if (*watched > record->watched) {
        put(key, record->is_reader, fmt::format("{} {}", record->start, watched->count()), record);
      }
      due_now.push_back(index_entry(key, token, record->is_reader));
    }
  }
  for (const std::string& entry : due_now) {
    data_.zadd(index_key, batch_.rules.now, entry);
  }
}

std::shared_ptr<const core::Report> MemoryRecords::report(const std::vector<Stored>& records) {
  return records.empty() ? nullptr
                         : std::make_shared<core::Report>(std::vector<core::Record>(records.begin(), records.end()));
}

}  // namespace redlock::testing
