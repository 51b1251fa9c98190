-- Ends a lease whose holder has stopped, and keeps its keys for a while. That may be longer than `max_ttl`, since
-- nobody counts on those keys for exclusion.
--
-- KEYS: the keys.
-- ARGV: the words of common.lua; the token; the milliseconds after which the keys expire.
-- Returns y if a key or a record had the token, or else n.

--include common
--include clock
--include readers
--include records

local letter = 'n'
for _, key in ipairs(KEYS) do
  local record = record_of(key, ARGV[4])
  if record then
    drop_record(record)
    letter = 'y'
  end
  if redis.pcall('GET', key) == ARGV[4] then
    redis.call('PEXPIRE', key, ARGV[5])
    letter = 'y'
  end
end
return letter
