-- Reports a page of the holders of one name, and has a watcher told of the next change.
--
-- ARGV: as entries.lua expects; the watcher's ticket, or nothing; the scope, which is 'leader', 'all', 'readers',
--       'all readers' or 'permits', as in commands.hpp; how many permits to read.
-- The first page of a watcher has the number of the name's watchers among its rows.

--include common
--include clock
--include readers
--include records
--include vacancies
--include rows
--include entries

local WATCH_LIFE = 3000
local MAX_WATCHERS = 500

-- Adds the ticket to a set of watchers, if that has room. Returns its size before.
local function add_to(set, ticket)
  local now = drop_expired(set)
  local size = redis.call('ZCARD', set)
  if size < MAX_WATCHERS then
    redis.call('ZADD', set, string.format('%.0f', now + WATCH_LIFE), ticket)
    redis.call('PEXPIRE', set, WATCH_LIFE)
  end
  return size
end

local key, ticket, scope, permits = prefix .. wanted, ARGV[7], ARGV[8], tonumber(ARGV[9])
if ticket ~= '' and cursor == '' then
  if scope ~= 'permits' then
    add_to(WATCHERS .. key, ticket)
  end
  if permits > 0 then
    add_to(WATCHERS .. pool, ticket)
  end
  redis.call('SET', WATCHED, '1', 'PX', WATCH_LIFE)
  -- A notice takes a watcher out of those two sets. The audience has them all, so that each can limit its own share.
  rows[2] = add_to(SIDE .. '@audience@' .. key, ticket)
end
if scope == 'readers' then
  return report_parts({report_holders_of_lock})
elseif scope == 'all readers' then
  return report_parts({report_holders_of_lock, report_records_of_lock})
elseif scope == 'permits' then
  return report_parts({function(from)
    return report_permits(permits, from, true, false)
  end})
elseif scope == 'all' then
  return report_parts({function()
    report_key_in_brief(key, '')
    -- Rows of readers take longer than the page allows for, so their records get a page of their own.
    page_left = #rows > 50 and 0 or page_left
  end, function()
    report_lone_records(key, '', nil, 100)
  end, function(from)
    return permits > 0 and report_permits(permits, from, true, true) or nil
  end})
end
-- An election's leader is whoever has the key, even if another library set it with no expiry.
local value, left = redis.pcall('GET', key), redis.call('PTTL', key)
if type(value) == 'string' and value ~= MARKER then
  report('w', left < 0 and WATCH_LIFE or left, 0, '', value)
end
return rows
