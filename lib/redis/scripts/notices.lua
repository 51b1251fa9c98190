-- Notices to waiters and watchers. They are hints, and whoever gets none still polls.
--
-- The watchers of a key or a pool are a sorted set of tickets, scored by when they lapse. A notice removes the watcher,
-- which adds itself again when it next reads the name. So a name that changes often sends each watcher at most one
-- notice per reading.

-- How many more notices and dead tickets this call may spend its time on, beyond the first few of each queue.
local effort_left = 600

local function client_of(ticket)
  return string.sub(ticket, 20, 35)
end

-- Publishes the ticket, or a `message` that starts with it. Returns how many heard it, or an error if the ACL denies
-- PUBLISH.
local function notify(ticket, message)
  effort_left = effort_left - 1
  return redis.pcall('PUBLISH', SIDE .. '@wake_channel@' .. client_of(ticket), message or ticket)
end

local function tell_watchers(key)
  local tickets = redis.call('ZRANGE', WATCHERS .. key, 0, math.max(effort_left, 1) - 1)
  for _, ticket in ipairs(tickets) do
    notify(ticket)
  end
  if #tickets > 0 then
    redis.call('ZREM', WATCHERS .. key, unpack(tickets))
  end
end
