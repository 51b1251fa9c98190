-- Ends a lease whose holder has stopped, and keeps its key for a while.
--
-- KEYS: the key.
-- ARGV: the three words that records.lua expects; the token; the milliseconds within which the key expires.
-- Returns y if the key or a record had the token, or else n.

local record = record_of(KEYS[1], ARGV[4])
if record then
  drop_record(record)
end
if redis.pcall('GET', KEYS[1]) ~= ARGV[4] then
  return record and 'y' or 'n'
end
if redis.call('PTTL', KEYS[1]) > tonumber(ARGV[5]) then
  redis.call('PEXPIRE', KEYS[1], ARGV[5])
end
return 'y'
