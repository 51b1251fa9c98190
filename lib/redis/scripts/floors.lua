-- Fence floors: one sorted set holds the last fence of each recently fenced key. The empty member is a floor for every
-- key, and stands in for those that have been trimmed away or never seen.

local FLOORS = SIDE .. '@floors@'
local MAX_FLOORS = 32768
local TRIM_STEP = 256

-- A long key is added only to a set that would fit into this many bytes if all its keys were as long.
local MAX_BYTES = 8388608

local floors, raised, floor_of_all, longest = {}, {}, 0, 1

-- Returns the floor of a key. The first call reads the floors of all the batch's keys with one command.
local function floor_of(key)
  if not floors[key] then
    local scores = redis.call('ZMSCORE', FLOORS, '', unpack(KEYS))
    floor_of_all = tonumber(scores[1]) or 0
    for i = 1, #KEYS do
      floors[KEYS[i]] = math.max(tonumber(scores[i + 1]) or 0, floor_of_all)
    end
  end
  return floors[key]
end

local function raise_floor(key, fence)
  floors[key], longest = fence.number, #key > longest and #key or longest
  raised[#raised + 1] = fence.text
  raised[#raised + 1] = key
end

-- One call trims a step more than it has added, at the most, so a set that is far too large shrinks over several.
local function save_floors()
  if #raised == 0 then
    return
  end
  redis.call('ZADD', FLOORS, unpack(raised))
  local excess = redis.call('ZCARD', FLOORS) - math.min(MAX_FLOORS, math.floor(MAX_BYTES / longest))
  if excess > 0 then
    local last = math.min(excess, #raised / 2) + TRIM_STEP
    local highest = redis.call('ZRANGE', FLOORS, last, last, 'WITHSCORES')[2]
    redis.call('ZREMRANGEBYRANK', FLOORS, '0', last)
    floor_of_all = math.max(highest, floor_of_all)
    redis.call('ZADD', FLOORS, string.format('%.0f', floor_of_all), '')
  end
  raised = {}
end
