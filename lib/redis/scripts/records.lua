-- Records: what a node knows of a lease when its clock has removed the key. They never expire.
--
-- A record reads "<token> <version> <span> <deadline>", and then for how long it has been watched, if it has been, and
-- its batch, if it has one. Only release 0.2.0 reads the deadline.
--
-- A writer's or a permit's record is a string under RECORD and the lock's key. The readers of a lock have a sorted set
-- under that same name. So one read finds records of either kind, and the SET NX with which a plain acquire writes its
-- record fails on both.

--include batches

local function parse_record(key, text, reading)
  local start, token, version, span, watched = string.match(text, '^((%S+) (%d+) (%d+) %d+) ?(%d*)')
  if not token then
    -- A record that cannot be parsed may still stand for a lease, of unknown length. It is given a span of a day.
    token, version, span, watched = '?', '0', '86400000', ''
  end
  return {key = key, text = text, start = start, reading = reading, token = token, version = version, span = span,
          watched = watched ~= '' and watched or '0', batch = start and batch_in(text)}
end

local function index_entry(key, token, reading)
  return reading and SIDE .. '@reader_entry@' .. token .. ' ' .. key or key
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
  if record.batch then
    leave_batch(record.batch, 1)
  else
    redis.call('ZREM', INDEX, index_entry(record.key, record.token, record.reading))
  end
end

-- Stores a record, which the caller then adds to the index. `old` is the same lease's previous record, if it has one.
local function write_record(key, reading, text, old)
  if not reading then
    redis.call('SET', RECORD .. key, text)
    return old and old.batch and leave_batch(old.batch, 1)
  end
  if old then
    redis.call('ZREM', RECORD .. key, old.text)
  end
  redis.call('ZADD', RECORD .. key, '0', text)
end

-- Returns up to `limit` of the records that keep a claim from the key, after the first `skip`. Any record keeps a
-- writer out. If `reading`, the claim is a reader's, and only a writer's record does.
local function records_against(key, reading, limit, skip)
  local record, has_readers = sole_record(key)
  local records = {record}
  if has_readers and not reading then
    for i, text in ipairs(redis.call('ZRANGE', RECORD .. key, skip or 0, (skip or 0) + limit - 1)) do
      records[i] = parse_record(key, text, true)
    end
  end
  return records
end

-- Sets `has_key` in each of the records of one key, and returns them. `value` is what that key holds.
local function note_keys(records, value)
  local tokens = {}
  for i, record in ipairs(records) do
    tokens[i], record.has_key = record.token, not record.reading and value == record.token
  end
  if value == MARKER and #records > 0 and records[1].reading then
    local now = node_time()
    for i, deadline in ipairs(redis.call('ZMSCORE', readers_of(records[1].key), unpack(tokens))) do
      records[i].has_key = (tonumber(deadline) or -1) >= now
    end
  end
  return records
end

-- How many more records this call has time to report. Past that, it reports one for each name.
local records_left = 200

-- Adds a row for each record to a reply. A row reads "<r or w> <1 if its holder still has the key, or 0> <token>
-- <version> <span> <watched> <key>".
local function report_records(reply, records)
  for _, record in ipairs(records) do
    records_left = records_left - 1
    reply[#reply + 1] = table.concat({record.reading and 'r' or 'w', record.has_key and '1' or '0',
                                      string.sub(record.token, 1, 512), record.version, record.span, record.watched,
                                      record.key}, ' ')
  end
  return reply
end
