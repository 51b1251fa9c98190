-- Renews a batch of keys.
--
-- KEYS: the keys.
-- ARGV: the three words that records.lua expects; then for each key its token, its ttl, 'r' for a reader or 'w', and a
--       payload, which may be empty. Where records count, these are followed by the record's version, its text, and
--       its place in the index.
-- Returns one letter per key: y if it held the token, r if it was vacant and holds it now, n if it is another's.

local function renew(key, value, token, ttl, reading, version, text, due)
  if value and value ~= (reading and MARKER or token) then
    return 'n'
  end
  if not WALL_TIME then
    return keep_key(key, not value, token, ttl, reading)
  end
  local own = record_of(key, token)
  if not own and #live_records(key, reading, 1, true) > 0 then
    return 'n'
  end
  local letter = keep_key(key, not value, token, ttl, reading)
  -- A renewal that was held up on an old connection can come after a later one.
  if not own or tonumber(own.version) < tonumber(version) then
    write_record(key, reading, text, own)
    index_record(key, token, reading, due)
  end
  return letter
end

allow_writes_when_full()
local values, letters, step = redis.call('MGET', unpack(KEYS)), {}, WALL_TIME and 7 or 4
for i = 1, #KEYS do
  local at = 4 + (i - 1) * step
  local token, ttl, kind, payload, version, text, due = unpack(ARGV, at, at + 6)
  -- A key that was vacant is read again. An earlier entry may have set it, or it may be of another type.
  local value = values[i] or redis.pcall('GET', KEYS[i])
  letters[i] = renew(KEYS[i], value, token, ttl, kind == 'r', version, text, due)
  if letters[i] ~= 'n' then
    keep_payload(token, payload, ttl)
  end
end
save_index()
return table.concat(letters)
