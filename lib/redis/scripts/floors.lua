-- Fence floors: one sorted set holds the last fence of each recently fenced key. The empty member is a floor for every
-- key, and stands in for those that have been trimmed away or never seen.

local FLOORS = SIDE .. '@floors@'
local MAX_FLOORS = 32768
local TRIM_STEP = 256

-- A long key is added only to a set that would fit into this many bytes if all its keys were as long.
local MAX_BYTES = 8388608

local floors, raised, size, highest, longest, has_read = {}, {}, 0, nil, 1, false

-- Returns the floor of a key. If a second one is asked for, one command reads those of all the batch's keys.
local function floor_of(key)
  if not floors[key] then
    local keys = has_read and KEYS or {key}
    local scores = redis.call('ZMSCORE', FLOORS, '', unpack(keys))
    local floor_of_all = tonumber(scores[1]) or 0
    for i = 1, #keys do
      floors[keys[i]] = floors[keys[i]] or math.max(tonumber(scores[i + 1]) or 0, floor_of_all)
    end
    has_read = true
  end
  return floors[key]
end

-- Returns the key's floor, unless the fence is above it. A fence is the time, so it is often above every floor, which
-- saves a batch from reading those of its keys.
local function floor_against(key, fence)
  if #KEYS > 1 and not floors[key] then
    highest = highest or tonumber(redis.call('ZRANGE', FLOORS, '-1', '-1', 'WITHSCORES')[2]) or 0
    if fence.number > highest then
      return nil
    end
  end
  return fence.number <= floor_of(key) and floors[key]
end

local function raise_floor(key, fence)
  floors[key], longest = fence.number, #key > longest and #key or longest
  raised[size + 1], raised[size + 2], size = fence.text, key, size + 2
end

-- One call trims a step more than it has added, at the most, so a set that is far too large shrinks over several.
local function save_floors()
  if size == 0 then
    return
  end
  redis.call('ZADD', FLOORS, unpack(raised, 1, size))
  local excess = redis.call('ZCARD', FLOORS) - math.min(MAX_FLOORS, math.floor(MAX_BYTES / longest))
  if excess > 0 then
    local last = math.min(excess, size / 2) + TRIM_STEP
    local trimmed = redis.call('ZRANGE', FLOORS, last, last, 'WITHSCORES')[2]
    redis.call('ZREMRANGEBYRANK', FLOORS, '0', last)
    redis.call('ZADD', FLOORS, 'GT', string.format('%.0f', trimmed), '')
  end
  size = 0
end
