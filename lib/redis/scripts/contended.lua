-- Reports the names that most callers wait for. It changes nothing.
--
-- Waiters list their key or pool in a sorted set, scored by how many they are. Every two seconds they start a new set,
-- so the last two have every name that is waited for now, up to their size, and few that are not.
--
-- ARGV: the words of common.lua; the key prefix.
-- Returns for each name {the name, 1 for a semaphore or else 0, its callers, for how many milliseconds the first has
-- waited, how many hold it or 0 if that is not known, the row of one of them or nothing}.

--include common
--include clock
--include readers
--include tickets
--include rows

local MOST_NAMES = 32

-- Only the callers of this many tickets are counted. Each of the others counts as one.
local MOST_TICKETS = 16

local now, prefix, pools = node_time(), ARGV[4], SIDE .. '@permit@'

local function most_contended()
  local subjects, scores = {}, {}
  for age = 0, 1 do
    local list = SIDE .. '@contended@' .. string.format('%.0f', math.floor(now / 2000) - age)
    local found = redis.call('ZRANGE', list, -MOST_NAMES, -1, 'WITHSCORES')
    for i = 1, #found, 2 do
      subjects[#subjects + 1] = not scores[found[i]] and found[i] or nil
      scores[found[i]] = math.max(scores[found[i]] or 0, found[i + 1])
    end
  end
  table.sort(subjects, function(a, b)
    return scores[a] > scores[b] or (scores[a] == scores[b] and a < b)
  end)
  return subjects
end

-- Returns the number of callers, and for how long the first has waited.
local function count_callers(queue)
  local tickets = redis.call('ZRANGE', queue, 0, MOST_TICKETS - 1)
  local callers, waited = redis.call('ZCARD', queue) - #tickets, 0
  for i, life in ipairs(read_lives(tickets)) do
    if life then
      callers, waited = callers + callers_in(life), math.max(waited, now - arrival_of(tickets[i]) / 1000)
    end
  end
  return callers, waited
end

-- A semaphore that is waited for is nearly full, so one of its first permits is held.
local function holder_of_pool(pool)
  for number, token in ipairs(redis.call('MGET', pool .. '0', pool .. '1', pool .. '2', pool .. '3')) do
    if token then
      return 0, row_of('p', math.max(redis.call('PTTL', pool .. (number - 1)), 0), number - 1, '', token)
    end
  end
  return 0, ''
end

local reply = {}
for _, subject in ipairs(most_contended()) do
  local callers, waited = count_callers(QUEUE .. subject)
  if callers > 0 and #reply < MOST_NAMES then
    local is_pool = string.sub(subject, 1, #pools) == pools
    local name = is_pool and string.sub(subject, #pools + 1, -2) or string.sub(subject, #prefix + 1)
    local holders, holder, left = 0, '', redis.call('PTTL', subject)
    if is_pool then
      holders, holder = holder_of_pool(subject)
    elseif left >= 0 then
      holders, holder = holder_of_lock(subject, redis.call('MGET', subject)[1], left)
    end
    reply[#reply + 1] = {name, is_pool and 1 or 0, callers, waited, holders, holder}
  end
end
return reply
