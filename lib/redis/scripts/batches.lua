-- Most leases end long before anyone needs to find them, and their entries in the index would cost a node as much as
-- their records do. So the new records of a large batch share one entry, and each names that batch in its last field.
-- A record leaves its batch when it is deleted or written again, and the entry goes with the last one. It also leaves
-- when a waiter claims its key, or gives up its place there. So the release of a record that is still in its batch does
-- not look for a queue. A waiter of an earlier release, or one behind a waiter that has died, finds that out by a poll.
--
-- The entry's score is when the records are due, followed by three digits for how many are left. A count that is too
-- high only leaves the entry to a sweep. One that is too low would leave a record that no sweep finds.

local function batch_in(record_text)
  return string.match(record_text, '^ 0 (%x+)$', -19)
end

local function drop_batch(id)
  redis.call('ZREM', SIDE .. '@batches@', id)
  redis.call('DEL', SIDE .. '@batch@' .. id)
end

-- Returns when the batch is due, if it is listed.
local function leave_batch(id, records)
  local score = tonumber(redis.call('ZMSCORE', SIDE .. '@batches@', id)[1])
  if score and score % 1000 > records then
    redis.call('ZADD', SIDE .. '@batches@', string.format('%.0f', score - records), id)
  else
    drop_batch(id)
  end
  return score and string.format('%.0f', math.floor(score / 1000))
end

-- Gives a key's record an entry of its own in the index, if it is in a batch. `text` is the record, or false.
local function list_alone(key, text)
  local id = text and batch_in(text)
  if id then
    redis.call('SET', RECORD .. key, string.sub(text, 1, -20))
    redis.call('ZADD', INDEX, leave_batch(id, 1) or '0', key)
  end
end
