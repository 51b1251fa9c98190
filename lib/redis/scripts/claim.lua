-- Tries a batch of claims, in order.
--
-- KEYS: the keys of every claim.
-- ARGV: the side prefix; '1' if the client listens; then for each claim its token, ttl, fence, ticket and shape.
--       The fence and the ticket may be empty. The shape is the number of exclusive keys, 'r' for a reader, or
--       "p<permits>:<pool>" for a permit.
-- Returns for each claim 1 if it is granted, or else {verdict, number, vacancies}.

local YES, NO, QUEUED, LOW_FENCE = 1, 2, 3, 4

-- Returns the refusal, if the key is taken or an older ticket has first call on it.
local function obstacle(key, ticket, reading)
  local queue = queue_of(key)
  if redis.call('EXISTS', key, queue) == 0 then
    return nil
  end
  local value = redis.pcall('GET', key)
  local ahead = blocker(queue, ticket, reading, 1)
  if value and not (reading and value == MARKER) then
    return {ahead and QUEUED or NO, redis.call('PTTL', key)}
  end
  if ahead and not value then
    -- The key expired, or another library released it, so nobody has told the head. It may also be dead.
    wake(queue, false)
    ahead = blocker(queue, ticket, reading, 1)
  end
  if ahead then
    -- Nothing wakes a writer while readers hold the key, so a dead one would keep new readers out for its whole life.
    return {QUEUED, cut_life(ahead, LIFE_UNTIL_POLL)}
  end
  return nil, true
end

-- A caller waits in one queue only, so that it keeps nobody from its other keys.
local function wait_for(busy, first, last, ticket)
  for i = first, last do
    if i ~= busy and dequeue(queue_of(KEYS[i]), ticket) then
      wake_if_open(queue_of(KEYS[i]), KEYS[i])
    end
  end
  enqueue(queue_of(KEYS[busy]), ticket)
end

local function claim_keys(first, last, reading, token, ttl, fence, ticket)
  local floor, may_be_queued = 0, false
  for i = first, last do
    local refusal, queue_exists = obstacle(KEYS[i], ticket, reading)
    if refusal then
      if ticket ~= '' then
        wait_for(i, first, last, ticket)
      end
      return refusal
    end
    may_be_queued = may_be_queued or queue_exists
    if fence ~= '' then
      floor = math.max(floor, floor_of(KEYS[i]))
    end
  end
  if fence ~= '' and tonumber(fence) <= floor then
    return {LOW_FENCE, floor}
  end
  for i = first, last do
    if reading then
      add_reader(KEYS[i], token, ttl)
    else
      redis.call('SET', KEYS[i], token, 'NX', 'PX', ttl)
    end
    if fence ~= '' then
      raise_floor(KEYS[i], fence)
    end
    if may_be_queued then
      dequeue(queue_of(KEYS[i]), ticket)
    end
  end
  return YES
end

-- Each permit is a lock of its own, because a quorum must agree on which one the caller has.
local function claim_permit(key, permits, pool, token, ttl, ticket)
  local vacancies, vacant = {}, 0
  for number = 1, permits do
    local free = 1 - redis.call('EXISTS', pool .. (number - 1))
    vacancies[number], vacant = free, vacant + free
  end
  local queue = queue_of(pool)
  local ahead = blocker(queue, ticket, false, vacant)
  if ahead and vacant > 0 then
    wake(queue, false)
    ahead = blocker(queue, ticket, false, vacant)
  end
  if not ahead and redis.call('SET', key, token, 'NX', 'PX', ttl) then
    if dequeue(queue, ticket) and vacant > 1 then
      wake(queue, false)
    end
    return {YES, -1, table.concat(vacancies)}
  end
  if ticket ~= '' then
    enqueue(queue, ticket)
  end
  if ahead then
    return {QUEUED, -1}
  end
  return {NO, redis.call('PTTL', key), table.concat(vacancies)}
end

local replies, first = {}, 1
for at = 3, #ARGV, 5 do
  local token, ttl, fence, ticket, shape = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3], ARGV[at + 4]
  local count = tonumber(shape)
  if count or shape == 'r' then
    replies[#replies + 1] = claim_keys(first, first + (count or 1) - 1, not count, token, ttl, fence, ticket)
  else
    local permits, pool = string.match(shape, '^p(%d+):(.*)$')
    replies[#replies + 1] = claim_permit(KEYS[first], tonumber(permits), pool, token, ttl, ticket)
  end
  first = first + (count or 1)
end
save_floors()
return replies
