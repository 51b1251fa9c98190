-- The part of a health check that keeps the stamp and exchanges notes.
--
-- ARGV: the side prefix; an id for a new stamp, or 0 if the guard is off; the id of the stamp that the caller knows,
--       its wall clock or 0, the age that it believes, and the age that has been watched; its note, or nothing; its
--       host; the note's life.
-- Returns the stamp, and then the notes that were there before.

--include stamp
--include notes

-- An ACL that leaves out the side keys must fail here, and not half-way through a release. So must one without GET,
-- whose refusal the other scripts would take for a key of another type.
redis.call('GET', ARGV[1] .. 'probe')
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if ARGV[2] ~= '0' then
  -- A full node refuses a script whose first write needs memory, and allows all after one that needs none.
  redis.pcall('ZREM', NOTES, '')
end
local reply = {ARGV[2] ~= '0' and keep_stamp(now, unpack(ARGV, 2, 6)) or ''}
-- No trouble with the notes may keep the stamp from the caller.
pcall(read_notes, now, reply)
if ARGV[7] ~= '' then
  pcall(leave_note, now, unpack(ARGV, 7, 9))
end
return reply
