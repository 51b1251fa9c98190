-- Renews a batch of keys. It never shortens one, since an earlier round may have promised more.
--
-- KEYS: the keys.
-- ARGV: the three words that records.lua expects; then for each key its token, its ttl, and 'r' for a reader or 'w'.
--       Where records count, these are followed by the record's version, its text, and its place in the index.
-- Returns one letter per key: y if it held the token, r if it was vacant and holds it now, n if it is another's.

local function renew_key(key, value, token, ttl, reading)
  if reading then
    return add_reader(key, token, ttl) and 'y' or 'r'
  end
  if not value then
    redis.call('SET', key, token, 'NX', 'PX', ttl)
    return 'r'
  end
  if redis.call('PTTL', key) < tonumber(ttl) then
    redis.call('PEXPIRE', key, ttl)
  end
  return 'y'
end

local function renew(key, value, token, ttl, reading, version, text, due)
  if value and value ~= (reading and MARKER or token) then
    return 'n'
  end
  if not WALL_TIME then
    return renew_key(key, value, token, ttl, reading)
  end
  local own = record_of(key, token)
  if not own and #live_records(key, reading, 1, true) > 0 then
    return 'n'
  end
  local letter = renew_key(key, value, token, ttl, reading)
  -- A renewal that was held up on an old connection can come after a later one.
  if not own or tonumber(own.version) < tonumber(version) then
    write_record(key, reading, text, own)
    index_record(key, token, reading, due)
  end
  return letter
end

allow_writes_when_full()
local values, letters, step = redis.call('MGET', unpack(KEYS)), {}, WALL_TIME and 6 or 3
for i = 1, #KEYS do
  local at = 4 + (i - 1) * step
  -- A key that was vacant is read again. An earlier entry may have set it, or it may be of another type.
  local value = values[i] or redis.pcall('GET', KEYS[i])
  letters[i] = renew(KEYS[i], value, ARGV[at], ARGV[at + 1], ARGV[at + 2] == 'r', ARGV[at + 3], ARGV[at + 4],
                     ARGV[at + 5])
end
save_index()
return table.concat(letters)
