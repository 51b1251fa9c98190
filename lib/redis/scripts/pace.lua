-- The pace is the span of the shortest leases in use, if they are too short for sweeps that go with health checks.

-- Returns the pace, or 0. `own` is the caller's shortest span, or 0, and is kept for `life`.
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
