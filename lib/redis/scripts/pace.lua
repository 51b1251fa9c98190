-- The pace is the span of the shortest leases in use, if they are too short for sweeps that go with health checks.

-- Returns the pace, or 0 if there is none. `own` is the span of the caller's shortest lease, or '0' if it has no short
-- one. If that is at most the pace, it is stored as the pace for `life` milliseconds. If it is lower, all clients are
-- told, so that they sweep more often at once.
local function keep_pace(own, life)
  local key = SIDE .. '@pace@'
  local pace = tonumber(redis.pcall('GET', key)) or math.huge
  if own ~= '0' and tonumber(own) <= pace then
    redis.pcall('SET', key, own, 'PX', life)
    if tonumber(own) < pace then
      redis.pcall('PUBLISH', SIDE .. '@pace_channel@', '@pace_notice@')
    end
    return tonumber(own)
  end
  return pace < math.huge and pace or 0
end

-- Only the clients that have a *seat* sweep at the pace. That many find a dead holder as surely as a whole fleet would,
-- and the node's work does not grow with the fleet.
local SEATS = 16

-- Gives the client a seat for `life` milliseconds, if it has one or one is free. Returns whether it did.
local function keep_seat(client, life)
  local key, now = SIDE .. '@seats@', node_time()
  local seats, others = redis.call('ZRANGE', key, 0, SEATS - 1, 'WITHSCORES'), 0
  for i = 1, #seats, 2 do
    -- A seat with too long to go was taken before this node's clock stepped back.
    local left = seats[i + 1] - now
    if left < 0 or left > 2 * life then
      redis.call('ZREM', key, seats[i])
    elseif seats[i] ~= client then
      others = others + 1
    end
  end
  if others < SEATS then
    redis.pcall('ZADD', key, string.format('%.0f', now + life), client)
    redis.pcall('PEXPIRE', key, life)
  end
  return others < SEATS
end
