-- The index lists all records by when they are worth a look. Safety never rests on it.

local index_words, index_size = {}, 0

-- One command indexes the records of a whole batch.
local function add_to_index(entry, due)
  index_words[index_size + 1], index_words[index_size + 2], index_size = due, entry, index_size + 2
end

local function save_index()
  if index_size > 0 then
    redis.call('ZADD', INDEX, unpack(index_words))
  end
end

-- A full node refuses a script whose first write needs memory, and allows all after one that needs none.
local function allow_writes_when_full()
  redis.pcall('ZREM', INDEX, '')
end
