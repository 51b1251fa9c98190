-- The part of a health check that keeps the stamp, counts the check, passes fence floors on, and exchanges notes.
--
-- ARGV: the side prefix; the client's id, or nothing if its guard is off; the id of a void stamp, and the stamp to take
--       its place or nothing; the id of the stamp that the client knows, the time that it has been watched, the two
--       counts of checks that the client has seen, and the floor that the node must have; the client's note, or
--       nothing; its host; the note's life.
-- Returns {the stamp's id, history and watched time, the count of checks and the client's own before this one, the
-- count after it or 0, the highest floor}, and then the notes that were there before.

--include stamp
--include check_count
--include highest_floor
--include notes

-- This read only tests the ACL. A user who may not touch the side keys should learn that from a health check, and not
-- half-way through a release. The same goes for a user who may not run GET: the other scripts would mistake that
-- refusal for a key of another type.
redis.call('GET', ARGV[1] .. '@probe@')
local client, void_id, new_stamp, known_id, watched, seen_count, seen_own, floor = unpack(ARGV, 2, 9)
local reply = {{}}
if client ~= '' then
  -- Redis refuses a script on a full node if its first write could add memory, but not once it has written. This ZREM
  -- removes nothing, and counts as that first write.
  redis.pcall('ZREM', NOTES, '')
  local stamp = read_stamp()
  local count, own = read_check_count(client)
  local is_known = stamp.id == known_id and known_id ~= '0'
  local has_gone_back = is_known and (count < tonumber(seen_count) or own < tonumber(seen_own))
  if new_stamp ~= '' and stamp.id == void_id then
    stamp = replace_stamp(new_stamp)
  elseif is_known and not has_gone_back then
    -- If the floors cannot be written, claims for a fence fail on this node anyway. The error is ignored, so that the
    -- node can still leave the guard and vote on locks without a fence.
    pcall(raise_floors, floor)
    store_watched_time(stamp, watched)
  end
  -- After a rollback, this check is not counted. The low count is the only sign of the rollback, and if this reply gets
  -- lost, the client's next check must still find it.
  local new_count = has_gone_back and 0 or count_check(client, count)
  reply[1] = {stamp.id, stamp.history, stamp.watched, count, own, new_count, highest_floor()}
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
-- Errors in reading or writing notes are ignored, since the client needs the stamp in this reply to let the node vote.
pcall(read_notes, now, reply)
if ARGV[10] ~= '' then
  pcall(leave_note, now, unpack(ARGV, 10, 12))
end
return reply
