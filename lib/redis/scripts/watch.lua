-- Reports the holders of one name, and has a watcher told of the next change.
--
-- ARGV: as entries.lua expects; the watcher's ticket, or nothing; '1' for all kinds of holder, or '0' for a writer's key.

local ticket, all_kinds = ARGV[7], ARGV[8] == '1'
for _, key in ipairs(ticket == '' and {} or {prefix .. wanted, all_kinds and pool or nil}) do
  add_watcher(key, ticket)
end
if all_kinds then
  report_lock_and_permits(100)
  return rows
end
-- Whoever has the key leads, even through a library that sets no expiry.
local value, left = redis.pcall('GET', prefix .. wanted), redis.call('PTTL', prefix .. wanted)
if type(value) == 'string' and value ~= MARKER then
  report('w', left < 0 and WATCH_LIFE or left, 0, '', value)
end
return rows
