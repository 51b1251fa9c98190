-- Fence floors: one sorted set holds the last fence of each recently fenced key. Its lowest member, the empty name,
-- is the floor of every key that has been trimmed away or never seen.

local FLOORS = SIDE .. '@floors@'
local MAX_FLOORS = 32768
local TRIM_STEP = 256

local floors = {}
local raised = {}

-- Returns the floor of a key. The first call reads the floors of all the batch's keys with one command.
local function floor_of(key)
  if not floors[key] then
    local scores = redis.call('ZMSCORE', FLOORS, '', unpack(KEYS))
    local others = tonumber(scores[1]) or 0
    for i = 1, #KEYS do
      floors[KEYS[i]] = tonumber(scores[i + 1]) or others
    end
  end
  return floors[key]
end

local function raise_floor(key, fence)
  floors[key] = fence.number
  raised[#raised + 1] = fence.text
  raised[#raised + 1] = key
end

local function save_floors()
  if #raised == 0 then
    return
  end
  redis.call('ZADD', FLOORS, unpack(raised))
  local excess = redis.call('ZCARD', FLOORS) - MAX_FLOORS
  if excess > 0 then
    local last = excess + TRIM_STEP
    local highest = redis.call('ZRANGE', FLOORS, last, last, 'WITHSCORES')[2]
    redis.call('ZREMRANGEBYRANK', FLOORS, '0', last)
    redis.call('ZADD', FLOORS, highest, '')
  end
end
