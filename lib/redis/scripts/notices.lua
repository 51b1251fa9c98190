-- Notices to waiters and watchers. They are hints, and whoever gets none still polls.
--
-- The watchers of a key or a pool are a sorted set of tickets, by when they lapse. Each is told once, and comes back
-- with its next reading, so a hot name sends no more notices than its watchers can use.

local WATCH_LIFE = 3000
local MAX_WATCHERS = 1000

-- Returns how many heard it, or an error if the ACL denies PUBLISH.
local function notify(ticket)
  return redis.pcall('PUBLISH', ARGV[1] .. 'wake:' .. string.sub(ticket, 20, 35), ticket)
end

local function watchers_of(key)
  return ARGV[1] .. 'watchers:' .. key
end

local function add_watcher(key, ticket)
  local watchers = watchers_of(key)
  local now = drop_expired(watchers)
  if redis.call('ZCARD', watchers) < MAX_WATCHERS then
    redis.call('ZADD', watchers, string.format('%.0f', now + WATCH_LIFE), ticket)
    redis.call('PEXPIRE', watchers, WATCH_LIFE)
  end
end

local function tell_watchers(key)
  local tickets = redis.call('ZRANGE', watchers_of(key), 0, -1)
  for _, ticket in ipairs(tickets) do
    notify(ticket)
  end
  if #tickets > 0 then
    redis.call('DEL', watchers_of(key))
  end
end
