-- Reports the holders of one name, and has a watcher told of the next change.
--
-- ARGV: as entries.lua expects; the watcher's ticket, or nothing; how many permits to read beside all the holders of
--       the lock, or nothing for a writer's key alone.

--include common
--include readers
--include records
--include keep
--include entries

local WATCH_LIFE = 3000
local MAX_WATCHERS = 1000

local function add_watcher(key, ticket)
  local watchers = WATCHERS .. key
  local now = drop_expired(watchers)
  if redis.call('ZCARD', watchers) < MAX_WATCHERS then
    redis.call('ZADD', watchers, string.format('%.0f', now + WATCH_LIFE), ticket)
    redis.call('PEXPIRE', watchers, WATCH_LIFE)
    redis.call('SET', WATCHED, '1', 'PX', WATCH_LIFE)
  end
end

local ticket, permits = ARGV[7], tonumber(ARGV[8])
if ticket ~= '' then
  add_watcher(prefix .. wanted, ticket)
end
if permits then
  if ticket ~= '' and permits > 0 then
    add_watcher(pool, ticket)
  end
  report_lock_and_permits(100, permits)
  return rows
end
-- Without `permits`, the caller wants an election's leader. That is whoever has the key, even if another library set it
-- with no expiry.
local value, left = redis.pcall('GET', prefix .. wanted), redis.call('PTTL', prefix .. wanted)
if type(value) == 'string' and value ~= MARKER then
  report('w', left < 0 and WATCH_LIFE or left, 0, '', value)
end
return rows
