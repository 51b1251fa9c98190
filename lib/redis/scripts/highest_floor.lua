-- Lets a client carry the fence floors of other nodes to one that has lost its own. floors.lua describes the set.

local FLOORS = ARGV[1] .. '@floors@'

-- A floor from 2^53 - 2^50 on leaves too little room for fences, so it is not passed on.
local function highest_floor()
  local found = redis.pcall('ZRANGE', FLOORS, '(7881299347898368', '0', 'BYSCORE', 'REV', 'LIMIT', '0', '1', 'WITHSCORES')
  return tonumber(found[2]) or 0
end

-- A name's own floor would hide the shared one, so those that are lower are removed.
local function raise_floors(floor)
  if floor ~= '0' and tonumber(floor) > (tonumber(redis.call('ZMSCORE', FLOORS, '')[1]) or 0) then
    redis.call('ZADD', FLOORS, floor, '')
    redis.call('ZREMRANGEBYSCORE', FLOORS, '-inf', '(' .. floor)
  end
end
