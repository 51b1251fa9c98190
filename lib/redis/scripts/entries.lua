-- Reads the stored format back in pages, for inspect.lua, scan.lua and watch.lua.
--
-- ARGV: the words of common.lua; the key prefix; a name, or the start of one; a cursor, which is empty at first.
-- All return the cursor of the next page, which is empty after the last, and then rows as rows.lua describes them.

local prefix, wanted, cursor = ARGV[4], ARGV[5], ARGV[6]
local pool = SIDE .. '@permit@' .. wanted .. ':'
local rows = {''}

-- How many more entries this page has time to look at. One with a long key counts as several.
local PAGE = 150
local page_left = PAGE

local function spend(entries, key)
  page_left = page_left - entries * (1 + #key / 512)
end

local function report(kind, time, permit, name, text)
  rows[#rows + 1] = row_of(kind, time, permit, name, text)
end

-- Returns members of a sorted set with their scores, from the score `from` on, and then the score to go on from, if any
-- may be left. Members move and leave between two pages, so their ranks would be no guide.
local function page_by_score(set, from)
  local limit, least = math.ceil(page_left), string.format('%.0f', from)
  local page = redis.call('ZRANGE', set, least, '+inf', 'BYSCORE', 'LIMIT', 0, limit, 'WITHSCORES')
  spend(#page / 2, '')
  if #page < 2 * limit then
    return page
  end
  -- The page ends with all the members that have its last score.
  local last = page[#page]
  while page[#page] == last do
    page[#page], page[#page - 1] = nil, nil
  end
  for _, word in ipairs(redis.call('ZRANGE', set, last, last, 'BYSCORE', 'WITHSCORES')) do
    page[#page + 1] = word
  end
  return page, last + 1
end

-- `readers` has each token, followed by its deadline.
local function report_readers(readers, name)
  local now = node_time()
  for i = 1, #readers, 2 do
    if tonumber(readers[i + 1]) >= now then
      report('r', readers[i + 1] - now, 0, name, readers[i])
    end
  end
end

-- Reports whoever holds a key, unless that is readers, for which it returns true. A key that never expires is not a
-- lock but an application's data, which may be private. So its value is not sent.
local function report_key(key, name, permit)
  local left = redis.call('PTTL', key)
  local value = left >= 0 and redis.pcall('GET', key)
  spend(1, key)
  if left == -1 then
    report('d', 0, 0, name, '')
  elseif left >= 0 and value ~= MARKER then
    report(permit and 'p' or 'w', left, permit or 0, name, type(value) == 'string' and value or '')
  end
  return value == MARKER
end

-- The same, with up to 100 readers.
local function report_key_in_brief(key, name, permit)
  if report_key(key, name, permit) then
    local readers = redis.call('ZRANGE', readers_of(key), -100, -1, 'WITHSCORES')
    spend(#readers / 2, name)
    report_readers(readers, name)
  end
end

-- Reports the writer of the wanted name, or a page of its readers. Returns where the next page starts, if there is one.
local function report_holders_of_lock(from)
  if report_key(prefix .. wanted, '') then
    local readers, rest = page_by_score(readers_of(prefix .. wanted), from)
    report_readers(readers, '')
    return rest
  end
end

-- Looks at up to `limit` records of a key, after the first `skip`, and reports those that have no key. Returns how many
-- it looked at.
local function report_lone_records(key, name, permit, limit, skip)
  local records = records_against(key, false, limit, skip)
  for _, record in ipairs(note_keys(records, #records > 0 and redis.pcall('GET', key))) do
    if not record.has_key then
      local left = math.max(record.span - record.watched, 0)
      report(record.reading and 'R' or permit and 'P' or 'W', left, permit or 0, name, record.token)
    end
  end
  spend(#records, key)
  return #records
end

-- Reports a page of those for the wanted name. Returns where the next page starts, if there is one.
local function report_records_of_lock(from)
  local limit = math.max(math.floor(page_left), 2)
  return report_lone_records(prefix .. wanted, '', nil, limit, from) == limit and from + limit or nil
end

-- Reports those of so many permits that are in use, from the number `from` on. Returns the number to go on from, if the
-- page is full. `may_be_stale` allows the stored map to say which those are.
local function report_permits(permits, from, may_be_stale, with_records)
  -- Most names have no permit in use, and one page shows that. For the others, each page reads only a few.
  local count = math.min(permits - from, math.floor(100000 / #pool), from > 0 and 200 or permits)
  local map = may_be_stale and count == permits and map_of(pool, permits) or read_permits(pool, from, count)
  local at = string.find(map, '[^' .. VACANT .. ']')
  page_left = page_left - count / 10
  while at do
    local key = pool .. (from + at - 1)
    report_key(key, '', from + at - 1)
    if with_records then
      report_lone_records(key, '', from + at - 1, 1)
    end
    if page_left <= 0 then
      break
    end
    at = string.find(map, '[^' .. VACANT .. ']', at + 1)
  end
  local rest = from + (at or count)
  return rest < permits and rest or nil
end

-- Runs the parts of a report in turn, from the cursor on, until the page is full. A part is given where to start, and
-- returns where to go on, or nothing once it is done.
local function report_parts(parts)
  local first, from = string.match(cursor, '^(%d+) (%d+)$')
  for part = tonumber(first or 1), #parts do
    from = page_left <= 0 and 0 or parts[part](tonumber(from or 0))
    if from then
      rows[1] = string.format('%d %.0f', part, from)
      break
    end
  end
  return rows
end
