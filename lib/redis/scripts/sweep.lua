-- Reports a page of the records that have missed a renewal, for the caller to watch. It drops none, since the index
-- goes by wall clocks.
--
-- ARGV: the words of common.lua; the caller's wall clock; the longest span; the two arguments of `keep_pace`; and the
--       two of `keep_seat`, of which the first is empty if the caller has kept its seat lately.
-- Returns the pace, or 0 for a caller without a seat; 1 if the next page should follow soon, or else 0; and the overdue
-- records.

--include common
--include clock
--include pace

local PAGE = 80

-- If at most this many entries are due, they stay due, so that every client watches them and none depends on another.
-- If there are more, they are postponed, so that other clients get other entries and share the work after a large
-- crash.
local FEW = 8

-- After a page of more than FEW entries, no client gets another page for this many milliseconds. A busy node makes
-- renewals late, and if every client then read those leases, the node would have even less time to catch up.
local REST, RESTING = 12, SIDE .. '@resting@'

local pace = keep_pace(ARGV[6], ARGV[7])
if pace > 0 and ARGV[8] ~= '' and not keep_seat(ARGV[8], tonumber(ARGV[9])) then
  pace = 0
end
local now, longest = tonumber(ARGV[4]), tonumber(ARGV[5])
local BATCHES, entries, batches = SIDE .. '@batches@', {}, {}

-- Returns up to `limit` members of a list that are due. Its scores are in milliseconds times `scale`.
local function read_due(list, scale, limit)
  local later = string.format('(%.0f', (now + 1) * scale)
  local due = redis.call('ZRANGE', list, '-inf', later, 'BYSCORE', 'LIMIT', 0, limit)
  -- Members that are due implausibly late are read too. They come from a holder whose clock was far ahead, and if it
  -- has died, its record would otherwise never be found.
  local far_off = string.format('(%.0f', (now + 2 * longest) * scale)
  for _, member in ipairs(redis.call('ZRANGE', list, far_off, '+inf', 'BYSCORE', 'LIMIT', 0, limit - #due)) do
    due[#due + 1] = member
  end
  return due
end

-- A rest with more than REST left was set before this node's clock stepped back, and is ignored.
local rest_left = redis.call('PTTL', RESTING)
if rest_left <= 0 or rest_left > REST then
  entries = read_due(INDEX, 1, PAGE)
  batches = redis.call('EXISTS', BATCHES) == 1 and read_due(BATCHES, 1000, PAGE) or batches
end
if #entries + #batches == 0 then
  return {pace, 0}
end

--include index
--include readers
--include records
--include overdue_batches

local has_more_batches = #batches > 0 and move_to_index(batches, ARGV[4])
entries = #batches > 0 and read_due(INDEX, 1, PAGE) or entries

local function record_at(entry)
  local reader_prefix = SIDE .. '@reader_entry@'
  if string.sub(entry, 1, #reader_prefix) ~= reader_prefix then
    return (sole_record(entry))
  end
  local token, key = string.match(entry, '^(%S*) ?(.*)$', #reader_prefix + 1)
  return record_of(key, token)
end

-- Returns the milliseconds until a lease has missed a renewal, or at most 0 if it has. This goes by the expiry of its
-- key, since the index lists healthy leases as due when the clients' clocks differ. A lease is renewed when two thirds
-- of its span are left, so it is overdue with less than 65%.
local function time_until_overdue(record)
  if not note_keys({record}, redis.pcall('GET', record.key))[1].has_key then
    return 0
  end
  local left = record.reading and redis.call('ZMSCORE', readers_of(record.key), record.token)[1] - node_time() or
      redis.call('PTTL', record.key)
  return left - math.floor(record.span * 65 / 100)
end

local overdue, healthy = {}, 0
for _, entry in ipairs(entries) do
  local record = record_at(entry)
  local delay = record and time_until_overdue(record)
  if not record then
    redis.call('ZREM', INDEX, entry)
  elseif delay > 0 then
    healthy = healthy + 1
  else
    -- The entry is postponed until just after the caller will have dropped the record. If the caller dies first,
    -- another client finds it then.
    overdue[#overdue + 1], delay = record, math.max(record.span - record.watched, 0) + math.floor(record.span / 10)
  end
  if record and #entries > FEW then
    add_to_index(entry, string.format('%.0f', now + math.min(delay, longest)))
  end
end
if #entries > FEW then
  allow_writes_when_full()
  save_index()
  redis.call('SET', RESTING, '1', 'PX', REST)
end

-- A full page asks for the next one soon, unless half of it was healthy. Clients whose clocks differ find each other's
-- live leases due again and again, and would otherwise sweep without a pause.
local has_more = has_more_batches or (#entries == PAGE and healthy < PAGE / 2)
return {pace, has_more and 1 or 0, report_records({}, overdue)}
