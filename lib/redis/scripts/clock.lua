-- Returns the node's wall clock, in milliseconds.
local function node_time()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Removes members whose deadlines have passed from a sorted set that is scored by deadline. A crowd can lapse at once,
-- so it removes only so many. Returns the node's time, and whether any may be left.
local function drop_expired(set)
  local now, most = node_time(), '50'
  local expired = redis.call('ZRANGE', set, '-inf', string.format('(%.0f', now), 'BYSCORE', 'LIMIT', '0', most)
  if #expired > 0 then
    redis.call('ZREM', set, unpack(expired))
  end
  return now, #expired == tonumber(most)
end
