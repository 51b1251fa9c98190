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
