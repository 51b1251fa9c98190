-- Shared locks. The lock key holds a marker, which keeps writers out. A side key maps each reader's token to its
-- deadline. Both expire with the last reader.

local function readers_of(key)
  return SIDE .. '@readers@' .. key
end

local function node_time()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function has_reader(key, token)
  return (tonumber(redis.call('ZMSCORE', readers_of(key), token)[1]) or -1) >= node_time()
end

-- Removes the members whose deadlines have passed from a sorted set that is scored by deadline. Returns the node's time
-- in milliseconds.
local function drop_expired(set)
  local now = node_time()
  redis.call('ZREMRANGEBYSCORE', set, '-inf', string.format('(%.0f', now))
  return now
end

local function expire_with_last_reader(key, readers)
  local deadline = redis.call('ZRANGE', readers, '-1', '-1', 'WITHSCORES')[2]
  if not deadline then
    redis.call('DEL', key)
    return
  end
  deadline = string.format('%.0f', deadline)
  redis.call('PEXPIREAT', key, deadline)
  redis.call('PEXPIREAT', readers, deadline)
end

-- The key must be vacant or hold the marker. Returns whether the token was a reader already.
local function add_reader(key, token, ttl)
  local readers = readers_of(key)
  if redis.call('SET', key, MARKER, 'NX', 'PX', ttl) then
    redis.call('DEL', readers)
  end
  local deadline = drop_expired(readers) + ttl
  local added = redis.call('ZADD', readers, 'GT', string.format('%.0f', deadline), token)
  expire_with_last_reader(key, readers)
  return added == 0
end

-- The key must hold the marker. Returns whether the token was a reader.
local function remove_reader(key, token)
  local readers = readers_of(key)
  drop_expired(readers)
  if redis.call('ZREM', readers, token) == 0 then
    return false
  end
  expire_with_last_reader(key, readers)
  return true
end
