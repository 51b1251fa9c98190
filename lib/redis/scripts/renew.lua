-- Renews a batch of keys. It never shortens one, since an earlier round may have promised more.
--
-- KEYS: the keys.
-- ARGV: the side prefix; then for each key its token, its ttl, and 'r' for a reader or 'w'.
-- Returns one letter per key: y if it held the token, r if it was vacant and holds it now, n if it is another's.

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
    if redis.call('PTTL', key) < tonumber(ttl) then
      redis.call('PEXPIRE', key, ttl)
    end
    return 'y'
  end
  return redis.call('SET', key, token, 'NX', 'PX', ttl) and 'r' or 'n'
end

local letters = {}
for i = 1, #KEYS do
  letters[i] = renew(KEYS[i], ARGV[3 * i - 1], ARGV[3 * i], ARGV[3 * i + 1] == 'r')
end
return table.concat(letters)
