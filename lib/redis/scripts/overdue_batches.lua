-- Gives the records of overdue batches entries of their own in the index, where the sweep then finds them.

-- One call has time for this many batches.
local BATCHES_PER_PAGE = 2

-- `keys` has each key behind its length and a colon. A key whose record has left the batch is passed over.
local function list_records_of(id, keys, due)
  local length, first = string.match(keys, '^(%d+):()')
  while length do
    local record = sole_record(string.sub(keys, first, math.min(first + length - 1, #keys)))
    if record and record.batch == id then
      add_to_index(record.key, due)
      redis.call('SET', RECORD .. record.key, record.start)
    end
    length, first = string.match(keys, '^(%d+):()', math.min(first + length, #keys + 1))
  end
end

-- The entries are due at `now`. Returns whether any of the batches is left for another call.
local function move_to_index(batches, now)
  allow_writes_when_full()
  for i = 1, math.min(#batches, BATCHES_PER_PAGE) do
    list_records_of(batches[i], redis.call('MGET', SIDE .. '@batch@' .. batches[i])[1] or '', now)
    drop_batch(batches[i])
  end
  save_index()
  return #batches > BATCHES_PER_PAGE
end
