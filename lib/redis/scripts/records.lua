-- Records: what a node knows of a lease when its clock has removed the key. They never expire.
--
-- A record reads "<token> <version> <span> <deadline>". A writer's or a permit's is a string beside the key. The
-- readers of a key share a sorted set in the same place, so either kind refuses the other, and a plain SET NX.

local function parse_record(key, text, reading)
  local token, version, span, deadline = string.match(text, '^(%S+) (%d+) (%d+) (%d+)')
  if not token then
    -- What cannot be read may be a lease of any length.
    token, version, span, deadline = '?', '0', '86400000', '0'
  end
  return {key = key, text = text, reading = reading, token = token, version = version, span = span, deadline = deadline}
end

local function index_entry(key, token, reading)
  return reading and SIDE .. 'reader ' .. token .. ' ' .. key or key
end

-- Returns the record of a writer or a permit, if there is one, and then whether readers have records instead.
local function sole_record(key)
  local text = redis.pcall('GET', RECORD .. key)
  if type(text) == 'string' then
    return parse_record(key, text, false), false
  end
  return nil, text ~= false
end

local function record_of(key, token)
  local record, has_readers = sole_record(key)
  if has_readers then
    local text = redis.call('ZRANGE', RECORD .. key, '[' .. token .. ' ', '(' .. token .. '!', 'BYLEX')[1]
    return text and parse_record(key, text, true)
  end
  return record and record.token == token and record or nil
end

local function drop_record(record)
  if record.reading then
    redis.call('ZREM', RECORD .. record.key, record.text)
  else
    redis.call('DEL', RECORD .. record.key)
  end
  redis.call('ZREM', INDEX, index_entry(record.key, record.token, record.reading))
end

-- `old` is the same lease's record, if it has one.
local function write_record(key, reading, text, old)
  if not reading then
    redis.call('SET', RECORD .. key, text)
    return
  end
  if old then
    redis.call('ZREM', RECORD .. key, old.text)
  end
  redis.call('ZADD', RECORD .. key, '0', text)
end

-- Also notes in the record whether its lease still has the key.
local function is_over(record)
  local value = redis.pcall('GET', record.key)
  if record.reading then
    record.has_key = value == MARKER and has_reader(record.key, record.token)
  else
    record.has_key = value == record.token
  end
  local deadline = tonumber(record.deadline)
  return not record.has_key and deadline > 0 and deadline <= WALL_TIME
end

-- Returns up to `limit` records that are not over, without the readers' if `reading`. With `tidy` it drops those that
-- it finds to be over.
local function live_records(key, reading, limit, tidy)
  local live, kept = {}, 0
  local function keep_or_drop(record)
    if not is_over(record) then
      live[#live + 1], kept = record, kept + 1
    elseif tidy then
      drop_record(record)
    else
      kept = kept + 1
    end
  end
  local record, has_readers = sole_record(key)
  if record then
    keep_or_drop(record)
  end
  while has_readers and not reading and #live < limit do
    local page = redis.call('ZRANGE', RECORD .. key, kept, kept + limit - #live - 1)
    for _, text in ipairs(page) do
      keep_or_drop(parse_record(key, text, true))
    end
    has_readers = #page > 0
  end
  return live
end

-- This keeps the reply to a whole batch well below what a client reads.
local report_room = 8000000

-- Adds a row for each record to a reply: "<1 if it has the key, or 0> <token> <version> <span> <deadline> <key>".
local function report_records(reply, records)
  for _, record in ipairs(records) do
    report_room = report_room - #record.key - #record.text
    if report_room < 0 then
      break
    end
    reply[#reply + 1] = table.concat({record.has_key and 1 or 0, record.token, record.version, record.span,
                                      record.deadline, record.key}, ' ')
  end
  return reply
end
