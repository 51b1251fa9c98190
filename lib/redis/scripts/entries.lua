-- Reads the stored format back, for inspect.lua, scan.lua and watch.lua. It changes nothing.
--
-- ARGV: the words of common.lua; the key prefix; a name, or the start of one; a cursor.
-- All return the next cursor, and then one row per entry:
-- "<type> <milliseconds left> <permit> <bytes in the name> <bytes in the payload> <name><payload><token or ticket>".
-- The type is w for a writer, r for a reader, p for a permit, q for a ticket, and d for data. The first three are
-- capitals if only the record is left.

local prefix, wanted = ARGV[4], ARGV[5]
local pool = SIDE .. '@permit@' .. wanted .. ':'
local rows = {'0'}

-- How many bytes of payloads this reply may still take. Later rows go without, since a client drops the connection at a
-- reply of 16 MiB.
local payload_room = 8000000

local function report(kind, left, permit, name, text)
  text = string.sub(text, 1, 512)
  local payload = payload_room > 0 and string.find(kind, '[wrp]') and redis.pcall('GET', payload_of(text))
  payload = type(payload) == 'string' and string.sub(payload, 1, 1024) or ''
  payload_room = payload_room - #payload
  rows[#rows + 1] = string.format('%s %.0f %d %d %d ', kind, left, permit, #name, #payload) .. name .. payload .. text
end

local function report_readers(key, name, limit)
  local now = node_time()
  local readers = redis.call('ZRANGE', readers_of(key), -limit, -1, 'WITHSCORES')
  for i = 1, #readers, 2 do
    if tonumber(readers[i + 1]) >= now then
      report('r', readers[i + 1] - now, 0, name, readers[i])
    end
  end
end

-- Reports whoever holds a key. A key that never expires is not a lock but an application's data, which may be private.
-- So its value is not sent.
local function report_key(key, name, permit, reader_limit)
  local left = redis.call('PTTL', key)
  if left == -1 then
    report('d', 0, 0, name, '')
  elseif left >= 0 then
    local value = redis.pcall('GET', key)
    if value == MARKER then
      report_readers(key, name, reader_limit)
    else
      report(permit and 'p' or 'w', left, permit or 0, name, type(value) == 'string' and value or '')
    end
  end
end

local function report_lone_records(key, name, permit, reader_limit)
  for _, record in ipairs(records_against(key, false, reader_limit)) do
    if not has_key(record) then
      local left = math.max(record.span - record.watched, 0)
      report(record.reading and 'R' or permit and 'P' or 'W', left, permit or 0, name, record.token)
    end
  end
end

local function report_lock_and_permits(reader_limit, permits)
  report_key(prefix .. wanted, '', nil, reader_limit)
  report_lone_records(prefix .. wanted, '', nil, reader_limit)
  local keys = {}
  for i = 1, permits do
    keys[i] = pool .. (i - 1)
    keys[permits + i] = RECORD .. keys[i]
  end
  local values = permits > 0 and redis.call('MGET', unpack(keys))
  for i = 1, permits do
    if values[i] then
      report_key(keys[i], '', i - 1, 1)
    end
    if values[permits + i] then
      report_lone_records(keys[i], '', i - 1, 1)
    end
  end
end
