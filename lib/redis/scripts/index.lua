-- The index lists every record that is in no batch, scored by when it will have missed a renewal, so that sweeps find
-- those of dead holders. It is only a hint: a wrong entry cannot give two holders.

local index_words, index_size = {}, 0

-- Entries are gathered here, and `save_index` writes those of the whole batch with one command.
local function add_to_index(entry, due)
  index_words[index_size + 1], index_words[index_size + 2], index_size = due, entry, index_size + 2
end

local function save_index()
  if index_size > 0 then
    redis.call('ZADD', INDEX, unpack(index_words, 1, index_size))
  end
  index_size = 0
end

-- Redis refuses a script on a full node if its first write could add memory, but not once it has written. This ZREM
-- removes nothing, and counts as that first write, so that leases can be kept and freed on a full node.
local function allow_writes_when_full()
  redis.pcall('ZREM', INDEX, '')
end
