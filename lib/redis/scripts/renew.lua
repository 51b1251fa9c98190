-- Renews a batch of keys. It never shortens one, since an earlier round may have promised more.
--
-- KEYS: the keys.
-- ARGV: the side prefix; then for each key its token, its ttl, and 'r' for a reader or 'w'.
-- Returns one letter per key: y if it held the token, r if it was vacant and holds it now, n if it is another's.

local function extend(key, ttl)
  if redis.call('PTTL', key) < tonumber(ttl) then
    redis.call('PEXPIRE', key, ttl)
  end
  return 'y'
end

local function renew(key, token, ttl, reading)
  -- GET fails on a key of another type, which is someone else's lock.
  local value = redis.pcall('GET', key)
  if reading then
    if value and value ~= MARKER then
      return 'n'
    end
    return add_reader(key, token, ttl) and 'y' or 'r'
  end
  if value == token then
    return extend(key, ttl)
  end
  return redis.call('SET', key, token, 'NX', 'PX', ttl) and 'r' or 'n'
end

-- One read serves the usual case. Other keys are read again, since an earlier entry may have set them.
local values = redis.call('MGET', unpack(KEYS))
local letters = {}
for i = 1, #KEYS do
  local key, token, ttl, reading = KEYS[i], ARGV[3 * i - 1], ARGV[3 * i], ARGV[3 * i + 1] == 'r'
  letters[i] = not reading and values[i] == token and extend(key, ttl) or renew(key, token, ttl, reading)
end
return table.concat(letters)
