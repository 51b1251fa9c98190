-- Shared locks. The lock key holds a marker, which keeps writers out. A side key maps each reader's token to its
-- deadline. Both expire with the last reader.

local function readers_of(key)
  return SIDE .. '@readers@' .. key
end

local function has_reader(key, token)
  return (tonumber(redis.call('ZMSCORE', readers_of(key), token)[1]) or -1) >= node_time()
end

-- Afterwards the token is in the set only if it is a live reader. Returns the node's time.
local function drop_expired_readers(key, token)
  local now, has_more = drop_expired(readers_of(key))
  if has_more and not has_reader(key, token) then
    redis.call('ZREM', readers_of(key), token)
  end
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
    local deadline = string.format('%.0f', node_time() + ttl)
    redis.call('DEL', readers)
    redis.call('ZADD', readers, deadline, token)
    redis.call('PEXPIREAT', readers, deadline)
    return false
  end
  local deadline = drop_expired_readers(key, token) + ttl
  local added = redis.call('ZADD', readers, 'GT', string.format('%.0f', deadline), token)
  expire_with_last_reader(key, readers)
  return added == 0
end

-- The key must hold the marker. Returns whether the token was a reader.
local function remove_reader(key, token)
  local readers = readers_of(key)
  drop_expired_readers(key, token)
  if redis.call('ZREM', readers, token) == 0 then
    return false
  end
  expire_with_last_reader(key, readers)
  return true
end
