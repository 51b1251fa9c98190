#include "client/sighting.hpp"

#include <charconv>

#include "client/inquiry.hpp"

namespace redlock::client {
namespace {

// ARGV: the key prefix; the side prefix; the name, or the start of one.
// A sighting reads "<kind> <milliseconds left> <permit> <bytes in the name> <name><token or ticket>".
constexpr std::string_view common_source = R"lua(
local prefix, side, wanted = ARGV[1], ARGV[2], ARGV[3]
local rows = {}

local function report(kind, left, permit, name, text)
  rows[#rows + 1] = string.format('%s %.0f %d %d ', kind, left, permit, #name) .. name .. string.sub(text, 1, 512)
end

local function look_at_readers(key, name, limit)
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local readers = redis.call('ZRANGE', side .. 'readers:' .. key, -limit, -1, 'WITHSCORES')
  for i = 1, #readers, 2 do
    if tonumber(readers[i + 1]) >= now then
      report('r', readers[i + 1] - now, 0, name, readers[i])
    end
  end
end

-- The value of a key without expiry is somebody's data, and stays on the node.
local function look_at(key, name, permit, reader_limit)
  local left = redis.call('PTTL', key)
  if left == -1 then
    report('d', 0, 0, name, '')
  elseif left >= 0 then
    local value = redis.pcall('GET', key)
    if value == '__redlock__:readers' then
      look_at_readers(key, name, reader_limit)
    else
      report(permit and 'p' or 'w', left, permit or 0, name, type(value) == 'string' and value or '')
    end
  end
end
)lua";

constexpr std::string_view look_source = R"lua(
local pool, permits = side .. 'permit:' .. wanted .. ':', {}
look_at(prefix .. wanted, '', nil, 10000)
for i = 1, 1000 do
  permits[i] = pool .. (i - 1)
end
for i, taken in ipairs(redis.call('MGET', unpack(permits))) do
  if taken then
    look_at(permits[i], '', i - 1, 1)
  end
end
for _, key in ipairs({prefix .. wanted, pool}) do
  for _, ticket in ipairs(redis.call('ZRANGE', side .. 'queue:' .. key, 0, 9999)) do
    if redis.call('EXISTS', side .. 'ticket:' .. ticket) == 1 then
      report('q', 0, 0, '', ticket)
    end
  end
end
return rows
)lua";

// ARGV[4] is the cursor. One walk finds both locks and permits, so the pattern holds only the key prefix.
constexpr std::string_view scan_source = R"lua(
local function after(start, text)
  return string.sub(text, 1, #start) == start and string.sub(text, #start + 1)
end

local page = redis.call('SCAN', ARGV[4], 'MATCH', string.gsub(prefix, '%p', '\\%0') .. '*', 'COUNT', 500)
rows[1] = page[1]
for _, key in ipairs(page[2]) do
  local name, permit = after(prefix, key), nil
  if after(side, key) then
    name, permit = string.match(after(side, key), '^permit:(.+):(%d%d?%d?)$')
  end
  -- SCAN also returns keys that the ACL keeps from this user. They are not its locks.
  if name and after(wanted, name) and (not redis.acl_check_cmd or redis.acl_check_cmd('GET', key)) then
    pcall(look_at, key, name, tonumber(permit or ''), 100)
  end
end
return rows
)lua";

std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

std::optional<std::int64_t> take_number(std::string_view& text, char separator) {
  const std::string_view field = take_field(text, separator);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  return error == std::errc{} && end == field.data() + field.size() && number >= 0 ? std::optional(number)
                                                                                   : std::nullopt;
}

// The bound, in the year 2223, is within what the clock's type holds.
template <class Unit>
std::optional<std::chrono::system_clock::time_point> take_time(std::string_view& text) {
  const std::optional<std::int64_t> count = take_number(text, ':');
  if (!count || *count > Unit(std::chrono::seconds(8'000'000'000)).count()) {
    return std::nullopt;
  }
  return std::chrono::system_clock::time_point(Unit(*count));
}

Waiter waiter_of(std::string_view ticket) {
  const auto since = take_time<std::chrono::microseconds>(ticket);
  return {.shared = ticket.starts_with('r'), .since = since.value_or(std::chrono::system_clock::time_point())};
}

Holder::Kind kind_of(std::string_view letter) {
  if (letter == "r") {
    return Holder::Kind::shared;
  }
  return letter == "p" ? Holder::Kind::permit : Holder::Kind::exclusive;
}

std::vector<std::string> command_for(std::string_view source, const protocol::Config& config, std::string_view name) {
  return {"EVAL",           std::string(common_source).append(source), "0", config.key_prefix, config.side_prefix(),
          std::string(name)};
}

}  // namespace

std::vector<std::string> look_command(const protocol::Config& config, std::string_view name) {
  return command_for(look_source, config, name);
}

std::vector<std::string> scan_command(const protocol::Config& config, std::string_view prefix,
                                      std::string_view cursor) {
  std::vector<std::string> command = command_for(scan_source, config, prefix);
  command.emplace_back(cursor);
  return command;
}

std::optional<Holder::Owner> owner_of(std::string_view token) {
  const std::string_view random = take_field(token, ':');
  const std::string_view host = take_field(token, ':');
  const std::optional<std::int64_t> pid = take_number(token, ':');
  const auto since = take_time<std::chrono::milliseconds>(token);
  if (random.size() != 32 || !pid || !since || !token.empty()) {
    return std::nullopt;
  }
  return Holder::Owner{.host = std::string(host), .pid = *pid, .since = *since};
}

std::optional<Sighting> Sighting::parse(std::string_view row) {
  const std::string_view kind = take_field(row, ' ');
  const std::optional<std::int64_t> left = take_number(row, ' ');
  const std::optional<std::int64_t> permit = take_number(row, ' ');
  const std::optional<std::int64_t> name_size = take_number(row, ' ');
  if (!left || !permit || !name_size || std::cmp_greater(*name_size, row.size())) {
    return std::nullopt;
  }
  Sighting sighting{.name = std::string(row.substr(0, static_cast<std::size_t>(*name_size)))};
  const std::string_view text = row.substr(sighting.name.size());
  if (kind == "q") {
    sighting.waiter = waiter_of(text);
  } else if (kind != "d") {
    sighting.holder = Holder{.kind = kind_of(kind),
                             .permit = static_cast<int>(*permit),
                             .token = std::string(text),
                             .owner = owner_of(text),
                             .time_left = std::chrono::milliseconds(*left),
                             .nodes = 1};
  }
  return sighting;
}

void Sighting::add_to(NodeView& view) const {
  if (holder) {
    view.holders.push_back(*holder);
  } else if (waiter) {
    view.waiters.push_back(*waiter);
  } else {
    view.has_data = true;
  }
}

NodeView view_of(const SurveyAnswer& answer) {
  NodeView view{.status = answer.status, .problem = problem_with(answer)};
  if (!view.problem.empty()) {
    return view;
  }
  for (const redis::Value& row : answer.replies.front().elements) {
    const std::optional<Sighting> sighting = Sighting::parse(row.text);
    if (!sighting) {
      return {.status = answer.status, .problem = "its answer is not one that Redis gives: check the address"};
    }
    sighting->add_to(view);
  }
  return view;
}

}  // namespace redlock::client
