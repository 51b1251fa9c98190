-- Lets a client carry the fence floors of other nodes to one that has lost its own. floors.lua describes the set.

local FLOORS = ARGV[1] .. '@floors@'

-- Returns the highest floor below the limit, or 0. A higher one would leave too few fences, and must not spread to
-- other nodes.
local function highest_floor()
  local found = redis.pcall('ZRANGE', FLOORS, '(@floor_limit@', '0', 'BYSCORE', 'REV', 'LIMIT', '0', '1', 'WITHSCORES')
  return tonumber(found[2]) or 0
end

-- Raises the floor of every key to at least `floor`, by raising the empty member. Earlier releases heed only a key's
-- own floor if it has one, so each call also removes as many of the lower ones as it has time for. Returns whether more
-- of those may be left.
local function raise_floors(floor)
  if floor ~= '0' then
    redis.call('ZADD', FLOORS, 'GT', floor, '')
    local last = redis.call('ZRANGE', FLOORS, '2000', '2000', 'WITHSCORES')[2]
    local by_rank = {'ZREMRANGEBYRANK', FLOORS, '0', '2000'}
    local by_score = {'ZREMRANGEBYSCORE', FLOORS, '-inf', '(' .. floor}
    local has_many = last and tonumber(last) < tonumber(floor)
    redis.call(unpack(has_many and by_rank or by_score))
    return has_many
  end
end
