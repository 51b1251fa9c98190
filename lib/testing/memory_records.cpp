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

std::string format_record(const std::string& token, const core::Promise& promise) {
  return fmt::format(FMT_COMPILE("{} {} {} {}"), token, promise.version, promise.span.count(), promise.deadline);
}

Stored parse(const std::string& key, const std::string& text, bool reading) {
  std::string_view rest = text;
  const std::string_view token = core::take_field(rest, ' ');
  const std::int64_t version = core::take_number(rest, ' ');
  const std::int64_t span = core::take_number(rest, ' ');
  const std::int64_t deadline = core::take_number(rest, ' ');
  if (token.empty() || version < 0 || span < 0 || deadline < 0) {
    return {{key, "?", {.span = std::chrono::days(1)}}, text, reading};
  }
  return {{key, std::string(token), {static_cast<std::uint64_t>(version), Millis(span), deadline}}, text, reading};
}

std::string index_entry(const std::string& key, const std::string& token, bool reading) {
  return reading ? side_key("reader ", token + " " + key) : key;
}

}  // namespace

std::string MemoryRecords::place_of(std::string_view key) { return side_key("record:", key); }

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

bool MemoryRecords::is_over(Stored& record) {
  const std::string* const value = data_.get(record.key);
  record.has_key =
      value != nullptr && *value == (record.reading ? readers_marker : record.token) &&
      (!record.reading || data_.zscore(side_key("readers:", record.key), record.token).value_or(-1) >= data_.time());
  return !record.has_key && record.promise.deadline > 0 && record.promise.deadline <= batch_.overdue_until();
}

std::vector<Stored> MemoryRecords::live(const std::string& key, bool reading, std::size_t limit, bool tidy) {
  std::vector<Stored> all;
  if (std::optional<Stored> record = sole(key)) {
    all.push_back(std::move(*record));
  } else if (!reading) {
    for (const auto& [score, text] : data_.members(place_of(key))) {
      all.push_back(parse(key, text, true));
    }
  }
  std::vector<Stored> records;
  for (auto record = all.begin(); record != all.end() && records.size() < limit; ++record) {
    if (!is_over(*record)) {
      records.push_back(std::move(*record));
    } else if (tidy) {
      drop(*record);
    }
  }
  return records;
}

void MemoryRecords::drop(const Stored& record) {
  record.reading ? data_.zrem(place_of(record.key), record.text) : data_.del(place_of(record.key));
  data_.zrem(index_key, index_entry(record.key, record.token, record.reading));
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

std::string MemoryRecords::text_of(const core::Command& command) const {
  return format_record(command.bid->token,
                       {command.promise.version, command.promise.span, batch_.stored_deadline(command)});
}

void MemoryRecords::write(const std::string& key, const core::Command& command, const std::optional<Stored>& old) {
  const bool reading = command.bid->kind == core::Kind::shared;
  put(key, reading, text_of(command), old);
  data_.zadd(index_key, command.promise.deadline, index_entry(key, command.bid->token, reading));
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
  core::Promise promise{command.promise.version, command.promise.span, batch_.stored_deadline(command)};
  if (old && !from.may_restore) {
    const auto [earlier, later] = std::minmax(old->promise.deadline, promise.deadline);
    promise = {old->promise.version + 1, std::max(old->promise.span, promise.span), earlier > 0 ? later : 0};
  }
  const bool reading = command.bid->kind == core::Kind::shared;
  put(key, reading, format_record(token, promise), {});
  data_.zadd(index_key, command.promise.deadline, index_entry(key, token, reading));
}

void MemoryRecords::index_if_new(const std::string& key, const core::Command& command) {
  if (!data_.zscore(index_key, key)) {
    data_.zadd(index_key, command.promise.deadline, key);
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

core::Reply MemoryRecords::sweep(Millis delay) {
  const core::WallTime now = batch_.rules.now;
  std::vector<std::string> entries;
  for (const auto& [due, entry] : data_.members(index_key)) {
    if (entries.size() < page_size && (due <= now || due > now + (2 * delay.count()))) {
      entries.push_back(entry);
    }
  }
  const std::string reader_prefix = side_key("reader ");
  std::vector<Stored> left;
  std::size_t alive = 0;
  for (const std::string& entry : entries) {
    std::optional<Stored> record;
    if (entry.starts_with(reader_prefix)) {
      std::string_view key = std::string_view(entry).substr(reader_prefix.size());
      const std::string token(core::take_field(key, ' '));
      record = find(std::string(key), token);
    } else {
      record = sole(entry);
    }
    if (!record) {
      data_.zrem(index_key, entry);
    } else if (is_over(*record)) {
      drop(*record);
    } else {
      data_.zadd(index_key, now + (record->has_key ? std::min(record->promise.span, delay) : delay).count(), entry);
      alive += record->has_key ? 1U : 0U;
      left.push_back(std::move(*record));
    }
  }
  return {.verdict = core::Verdict::yes,
          .number = entries.size() == page_size && alive < page_size / 2 ? 1 : 0,
          .report = report(left)};
}

void MemoryRecords::revise(const std::vector<core::Record>& records) {
  for (const auto& [key, token, seen, has_key] : records) {
    const std::optional<Stored> record = find(key, token);
    if (!record || record->promise.version > seen.version) {
      continue;
    }
    if (seen.deadline == 0) {
      drop(*record);
    } else if (seen.deadline < record->promise.deadline) {
      put(key, record->reading, format_record(token, {record->promise.version, record->promise.span, seen.deadline}),
          record);
    }
  }
}

std::shared_ptr<const core::Report> MemoryRecords::report(const std::vector<Stored>& records) {
  return records.empty() ? nullptr
                         : std::make_shared<core::Report>(std::vector<core::Record>(records.begin(), records.end()));
}

}  // namespace redlock::testing
