-- Keeps a lease's key and payload for at least a ttl. Neither is ever shortened, since an earlier round may have
-- promised more.

local function payload_of(token)
  return PAYLOAD .. token
end

local function keep_payload(token, payload, ttl)
  if payload ~= '' and redis.call('PTTL', payload_of(token)) < tonumber(ttl) then
    redis.call('SET', payload_of(token), payload, 'PX', ttl)
  end
end

-- Makes the key the lease's for at least `ttl`. The caller has checked that it is vacant or the lease's own. Returns
-- 'y' if it held the token already, or 'r' if the token had to be set.
local function keep_key(key, is_vacant, token, ttl, reading)
  if reading then
    return add_reader(key, token, ttl) and 'y' or 'r'
  end
  if is_vacant then
    redis.call('SET', key, token, 'NX', 'PX', ttl)
    return 'r'
  end
  if redis.call('PTTL', key) < tonumber(ttl) then
    redis.call('PEXPIRE', key, ttl)
  end
  return 'y'
end
