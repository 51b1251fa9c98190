-- Ends a lease whose holder has stopped, and keeps its keys for a while. That may be longer than `max_ttl`, since
-- nobody counts on those keys for exclusion.
--
-- KEYS: the keys.
-- ARGV: the words of common.lua; the token; the milliseconds within which the keys expire; '1' if they get
--       all of that time even if they have less left.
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
    if ARGV[6] == '1' or redis.call('PTTL', key) > tonumber(ARGV[5]) then
      redis.call('PEXPIRE', key, ARGV[5])
    end
    letter = 'y'
  end
end
return letter
