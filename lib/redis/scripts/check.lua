-- The part of a health check that keeps the stamp, counts the check, passes fence floors on, and exchanges notes.
--
-- ARGV: the side prefix; the client's id, or nothing if its guard is off; the id of a void stamp, and the stamp to take
--       its place or nothing; the id of the stamp that the client knows, the time that it has been watched, and the
--       floor that the node must have; the client's note, or nothing; its host; the note's life.
-- Returns {the stamp's id, history and watched time, the count of checks and the client's own before this one, the
-- count after it, the highest floor}, and then the notes that were there before.

--include stamp
--include check_count
--include highest_floor
--include notes

-- An ACL that leaves out the side keys must fail here, and not half-way through a release. So must one without GET,
-- whose refusal the other scripts would take for a key of another type.
redis.call('GET', ARGV[1] .. 'probe')
local client, void_id, new_stamp, known_id, watched, floor = unpack(ARGV, 2, 7)
local reply = {{}}
if client ~= '' then
  -- A full node refuses a script whose first write needs memory, and allows all after one that needs none.
  redis.pcall('ZREM', NOTES, '')
  local stamp = read_stamp()
  if new_stamp ~= '' and stamp.id == void_id then
    stamp = replace_stamp(new_stamp)
  elseif stamp.id == known_id and known_id ~= '0' then
    raise_floors(floor)
    store_watched_time(stamp, watched)
  end
  local count, own, new_count = count_check(client)
  reply[1] = {stamp.id, stamp.history, stamp.watched, count, own, new_count, highest_floor()}
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
-- No trouble with the notes may keep the stamp from the caller.
pcall(read_notes, now, reply)
if ARGV[8] ~= '' then
  pcall(leave_note, now, unpack(ARGV, 8, 10))
end
return reply
